//! The file that `--program` names. The Pulumi CLI translates the program into its language.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use provider_core::{Error, Result};

/// By a file's extension, what `pulumi convert` calls the language, and the file that it writes.
const LANGUAGES: [(&str, &str, &str); 3] =
    [("py", "python", "__main__.py"), ("ts", "typescript", "index.ts"), ("go", "go", "main.go")];
/// The extension of PCL, which needs no translation.
const PCL: &str = "pp";

#[derive(Clone)]
pub struct ProgramFile {
    path: PathBuf,
    translation: Option<(&'static str, &'static str)>,
}

impl ProgramFile {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let path = PathBuf::from(text);
        let extension = path.extension().unwrap_or_default();
        let translation = LANGUAGES.iter().find(|(it, ..)| extension == *it).map(|&(_, name, file)| (name, file));
        if translation.is_none() && extension != PCL {
            return Err("expected a file that ends in .py, .ts or .go, or in .pp for `pulumi convert --from pcl`");
        }
        Ok(Self { path, translation })
    }

    /// The file is not touched unless the translation succeeds.
    pub async fn write(&self, pcl: String) -> Result<()> {
        let text = match self.translation {
            Some((language, file)) => translate(&pcl, language, file).await,
            None => Ok(pcl),
        };
        text.and_then(|text| fs::write(&self.path, text))
            .map_err(|error| Error::new(format!("cannot write {}: {error}", self.path.display())))?;
        eprintln!("Wrote the program to {}", self.path.display());
        Ok(())
    }
}

async fn translate(pcl: &str, language: &str, file: &str) -> std::io::Result<String> {
    let builder = &mut tempfile::Builder::new();
    // A program may hold secrets.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("eks-native-").tempdir()?;
    let (source, out) = (scratch.path().join("adopted"), scratch.path().join("out"));
    fs::create_dir(&source)?;
    fs::write(source.join("main").with_extension(PCL), pcl)?;

    let mut command = tokio::process::Command::new("pulumi");
    command.args(["convert", "--from=pcl", "--strict", "--generate-only", "--non-interactive", "--language", language]);
    let failure = |cause: &str| std::io::Error::other(format!("`pulumi convert` failed: {}", cause.trim()));
    let output = command.arg("--out").arg(&out).current_dir(source).stdin(Stdio::null()).output().await;
    let output = output.map_err(|error| failure(&error.to_string()))?;
    // A generator writes the file only if it succeeds. The exit status also tells of the project that the CLI then
    // sets up around it, which is thrown away.
    fs::read_to_string(out.join(file)).map_err(|_| failure(&String::from_utf8_lossy(&output.stderr)))
}
