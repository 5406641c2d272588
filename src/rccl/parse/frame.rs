//! Tells the user's own Python code from that of libraries.

use super::Text;

const LIBRARY_PARTS: [&str; 9] = [
    "/site-packages/",
    "/dist-packages/",
    "/lib/python",
    "/lib64/python",
    "/torch/distributed/",
    "/torch/nn/",
    "/torch/autograd/",
    "/torch/_",
    "/torch/utils/",
];

/// `train.py:26`, unless the file is a library's, or is none, as `<frozen runpy>` and `<string>` are.
pub(crate) fn user_frame(file: &str, line: u32) -> Option<Text> {
    let is_installed_command =
        file.rsplit_once("/bin/").is_some_and(|(_, name)| !name.contains(['.', '/']));
    let is_library = file.starts_with('<')
        || is_installed_command
        || file.ends_with(".pyx")
        || LIBRARY_PARTS.iter().any(|part| file.contains(part));
    (!is_library && !file.is_empty()).then(|| compact_str::format_compact!("{file}:{line}"))
}
