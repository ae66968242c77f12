//! `throng machine`: checks a state machine, and prints it as a Mermaid diagram.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use throng_core::{ClipOptions, DEFAULT_ERROR_BOUND, Model, StateMachine};

use crate::error::{Error, Outcome};
use crate::source::{read_text, with_library};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A .machine.ron file
    file: PathBuf,
    /// Checks that this character has every clip that it plays
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// With --model: a file that the character borrows clips from. It can be given several times
    #[arg(long, value_name = "FILE", requires = "model")]
    clips: Vec<PathBuf>,
    /// With --clips: retargets them, so they may be for another skeleton
    #[arg(long, requires = "clips")]
    retarget: bool,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    let file = &arguments.file;
    let text = read_text(file)?;
    let machine = StateMachine::from_ron(&file.display().to_string(), &text)?;
    if let Some(model) = &arguments.model {
        let options = if arguments.retarget {
            ClipOptions::retargeted()
        } else {
            ClipOptions::default()
        };
        let model = model_with_clips(model, &arguments.clips, &options)?;
        machine.check(&model)?;
    }
    write!(out, "{}", machine.to_mermaid())?;
    Ok(ExitCode::SUCCESS)
}

fn model_with_clips(
    file: &Path,
    libraries: &[PathBuf],
    options: &ClipOptions,
) -> Result<Arc<Model>, Error> {
    let mut model = throng_gltf::load(file, &Default::default())?.model;
    for library in libraries {
        let library = throng_gltf::load(library, &Default::default())?.model;
        let borrowed = with_library(&model, &library, options, DEFAULT_ERROR_BOUND)?;
        model = borrowed.model.into();
    }
    Ok(model)
}
