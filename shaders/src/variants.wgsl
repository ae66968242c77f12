// The switches that specialise the kernel. With all of them off it is the flat variant, which only
// blends clips into one pose, and which most characters take.

// Programs may use the stack, frozen poses and steering.
override GENERAL: bool = true;
// Programs may mix and sum, for which poses carry a weight for each channel.
override GRAPH: bool = true;
// Characters may have spring bones. It needs GENERAL.
override SPRINGS: bool = true;
// Each stage is a dispatch of its own, and poses pass between them in `scratch`.
override STAGED: bool = false;
// A compute pass has written the instances. Their programs only blend clips into one pose.
override LISTED: bool = false;
