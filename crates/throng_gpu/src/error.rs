//! The crate's one error type: a device is missing, too limited, too small for the data, or
//! refuses a shader.

/// Why poses cannot be evaluated on a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The device falls short of a limit that the kernel needs.
    #[error("the device has a {limit} of {has}, and the kernel needs {needs}")]
    #[non_exhaustive]
    Unsupported {
        /// The limit's name in wgpu.
        limit: &'static str,
        /// Its value on the device.
        has: u64,
        /// The least that will do.
        needs: u64,
    },
    /// Something does not fit the device's limits.
    #[error("{label} would take {bytes} bytes, and the device allows {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The label of the buffer or texture.
        label: &'static str,
        /// The size that it needs, in bytes.
        bytes: u64,
        /// The largest size that the device allows, in bytes.
        limit: u64,
    },
    /// There is no device, or it stopped answering.
    #[error(
        "no GPU is available: {0}. On Debian and Ubuntu, the package mesa-vulkan-drivers has a software driver"
    )]
    NoDevice(String),
    /// wgpu or the driver would not compile a shader.
    #[error("the GPU driver refused the shader {label}: {cause}")]
    #[non_exhaustive]
    ShaderRefused {
        /// The label of the shader or its pipeline.
        label: String,
        /// What the compiler said.
        cause: String,
    },
}
