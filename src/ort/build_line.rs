//! Turns a pasted line of `build.py` into arguments of `ortkernels`.

use std::ffi::OsString;

use super::check::nearest;

const OPS_CONFIG: &str = "--include_ops_by_config";
const CONFIGURATIONS: [&str; 4] = ["Debug", "MinSizeRel", "Release", "RelWithDebInfo"];
const MINIMAL_OPTIONS: [&str; 2] = ["extended", "custom_ops"];
/// Those of its flags that have no underscore.
const PLAIN_FLAGS: &str = "update build clean parallel test target targets x86 rv64 arm arm64 \
                           arm64ec buildasx ios visionos tvos macos";

#[derive(Debug, Default)]
pub(super) struct BuildLine {
    /// The flags of `build.py` that say nothing about kernels.
    pub ignored: Vec<String>,
    /// Whether `build.py` would reduce for an extended minimal build or higher.
    pub is_extended: bool,
}

impl BuildLine {
    /// Returns the arguments that are left for `command` to parse.
    pub fn take(given: Vec<OsString>, command: &clap::Command) -> (Self, Vec<OsString>) {
        let own: Vec<&str> = (command.get_arguments())
            .flat_map(|flag| {
                flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default())
            })
            .collect();
        let names_ops = given.iter().any(|word| word.to_string_lossy().starts_with(OPS_CONFIG));
        let is_minimal = given.iter().any(|word| word.to_string_lossy().starts_with("--minimal"));
        let mut line = Self { ignored: Vec::new(), is_extended: names_ops && !is_minimal };
        let (mut kept, mut words) = (Vec::new(), given.into_iter().peekable());
        while let Some(word) = words.next_if(|word| word != "--") {
            let text = word.to_string_lossy().into_owned();
            let (flag, attached) = text.split_once('=').unwrap_or((&text, ""));
            let mut values = |wanted: &dyn Fn(&str) -> bool| {
                let next = || words.next_if(|next| wanted(&next.to_string_lossy()));
                Vec::from_iter(std::iter::from_fn(next))
            };
            match flag.strip_prefix("--").unwrap_or_default() {
                "minimal_build" | "minimal-build"
                    if attached.is_empty() || MINIMAL_OPTIONS.contains(&attached) =>
                {
                    let options = values(&|next| MINIMAL_OPTIONS.contains(&&*next.to_lowercase()));
                    line.is_extended |= attached == "extended"
                        || options.iter().any(|option| option.eq_ignore_ascii_case("extended"));
                    kept.push(flag.into());
                }
                "config" if names_ops => {
                    let is_configuration =
                        !values(&|next| CONFIGURATIONS.contains(&next)).is_empty();
                    if !is_configuration && !CONFIGURATIONS.contains(&attached) {
                        kept.push(word);
                    }
                }
                "include_ops_by_config" => {
                    kept.push(text.replacen(OPS_CONFIG, "--config", 1).into())
                }
                name if is_foreign(name, &own) => {
                    values(&|next| attached.is_empty() && !next.starts_with('-'));
                    line.ignored.push(flag.to_owned());
                }
                _ => kept.push(word),
            }
        }
        kept.extend(words);
        (line, kept)
    }
}

/// What is close to one of our flags is a slip, and must be refused.
fn is_foreign(name: &str, own: &[&str]) -> bool {
    (name.contains('_') || PLAIN_FLAGS.split(' ').any(|plain| plain == name))
        && nearest(name, own.iter().copied())
            .is_none_or(|close| strsim::osa_distance(name, close) > 2)
}
