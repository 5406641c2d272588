//! Turns a pasted line of `build.py` into arguments of `ortkernels`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use super::check::nearest;
use super::given::format_by_name;

const OPS_CONFIG: &str = "include_ops_by_config";
const SCRIPTS: [&str; 3] = ["build.py", "build.sh", "build.bat"];
const CONFIGURATIONS: [&str; 4] = ["Debug", "MinSizeRel", "Release", "RelWithDebInfo"];
const MINIMAL_OPTIONS: [&str; 2] = ["extended", "custom_ops"];
/// Those of its flags that have no underscore.
const PLAIN_FLAGS: &str = "update build clean parallel test target targets x86 rv64 arm arm64 \
                           arm64ec buildasx ios visionos tvos macos gen-api-doc skip-keras-test";
/// A name this close to one of our flags is a slip.
const MAX_SLIP_EDITS: usize = 2;

#[derive(Debug, Default)]
pub(super) struct BuildLine {
    /// Whether any argument was one that only `build.py` has.
    pub is_pasted: bool,
    /// The flags of `build.py` that say nothing about kernels.
    pub ignored: Vec<String>,
    /// Whether `build.py` would reduce for an extended minimal build or higher.
    pub is_extended: bool,
    /// The values of `--cmake_extra_defines`, such as `onnxruntime_DISABLE_ML_OPS=ON`.
    pub cmake_defines: Vec<String>,
}

impl BuildLine {
    /// Returns the arguments that are left for `command` to parse.
    pub fn take(given: Vec<OsString>, command: &clap::Command) -> (Self, Vec<OsString>) {
        let has = |flag: &str| {
            let mut words = given.iter().map(|word| word.to_string_lossy());
            words.any(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(flag)))
        };
        let names_ops = has(OPS_CONFIG);
        let line = Self { is_extended: names_ops && !has("minimal"), ..Self::default() };
        let own = command.get_arguments().flat_map(|flag| {
            flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default())
        });
        let own = own.chain([OPS_CONFIG]).collect();
        let mut sorter = Sorter { own, names_ops, words: given.into(), kept: Vec::new(), line };
        while let Some(word) = sorter.next_if(|word| word != "--") {
            sorter.sort(word);
        }
        sorter.kept.extend(sorter.words);
        (sorter.line, sorter.kept)
    }
}

/// Parts our arguments from those of `build.py`.
struct Sorter<'a> {
    own: Vec<&'a str>,
    names_ops: bool,
    words: VecDeque<OsString>,
    kept: Vec<OsString>,
    line: BuildLine,
}

impl Sorter<'_> {
    fn next_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<OsString> {
        self.words.front().filter(|word| is_wanted(&word.to_string_lossy()))?;
        self.words.pop_front()
    }

    /// The value after a flag's `=`, or else the words that follow while they are wanted.
    fn values(&mut self, attached: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        if !attached.is_empty() {
            return Vec::from_iter(is_wanted(attached).then(|| attached.to_owned()));
        }
        let words = std::iter::from_fn(|| self.next_if(&is_wanted));
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    fn sort(&mut self, word: OsString) {
        let text = word.to_string_lossy().into_owned();
        let (flag, attached) = text.split_once('=').unwrap_or((&text, ""));
        let Some(name) = flag.strip_prefix("--") else { return self.bare(word, &text) };
        match name {
            "minimal_build" | "minimal-build" => self.minimal_build(word, flag, attached),
            "config" => self.config(word, attached),
            "need" => self.needs(word, attached),
            "cmake_extra_defines" => {
                let defines = self.values(attached, is_foreign_value);
                self.line.cmake_defines.extend(defines);
                self.line.is_pasted = true;
            }
            OPS_CONFIG => self.kept.push(text.replacen(OPS_CONFIG, "config", 1).into()),
            // The TensorRT providers are built with the CUDA one.
            "use_tensorrt" | "use_nv_tensorrt_rtx" => {
                if !self.has_cuda() {
                    self.kept.push("--use_cuda".into());
                }
                self.line.is_pasted = true;
            }
            _ if self.is_foreign(name) => {
                self.values(attached, is_foreign_value);
                self.line.ignored.push(flag.to_owned());
                self.line.is_pasted = true;
            }
            _ => self.kept.push(word),
        }
    }

    fn minimal_build(&mut self, word: OsString, flag: &str, attached: &str) {
        let is_option = |next: &str| MINIMAL_OPTIONS.contains(&&*next.to_lowercase());
        let options = self.values(attached, is_option);
        self.line.is_extended |= options.iter().any(|own| own.eq_ignore_ascii_case("extended"));
        self.kept.push(if options.is_empty() { word } else { flag.into() });
    }

    /// That of `build.py` names a configuration. Ours names a file, which may be called Release too.
    fn config(&mut self, word: OsString, attached: &str) {
        let names_ops = self.names_ops;
        let is_configuration = |next: &str| {
            CONFIGURATIONS.contains(&next) && (names_ops || !Path::new(next).is_file())
        };
        if self.values(attached, is_configuration).is_empty() {
            self.kept.push(word);
        } else {
            self.line.is_pasted = true;
        }
    }

    /// The line may come with its script, and that with its interpreter.
    fn bare(&mut self, word: OsString, text: &str) {
        let is_interpreter = base_name(text).starts_with("python")
            && self.next_if(|next| SCRIPTS.contains(&base_name(next))).is_some();
        if is_interpreter || SCRIPTS.contains(&base_name(text)) {
            self.line.is_pasted = true;
        } else {
            self.kept.push(word);
        }
    }

    /// The shell turns `--need *.onnx` into several words, and each is a need.
    fn needs(&mut self, flag: OsString, attached: &str) {
        let first = self.next_if(|next| attached.is_empty() && !next.starts_with("--"));
        self.kept.push(flag);
        self.kept.extend(first);
        while let Some(more) = self.next_if(is_need) {
            self.kept.extend(["--need".into(), more]);
        }
    }

    fn has_cuda(&self) -> bool {
        self.kept.iter().chain(&self.words).any(|word| word == "--use_cuda" || word == "--use-cuda")
    }

    /// A slip in one of our flags must be refused. So must an abbreviation, which `build.py` obeys.
    fn is_foreign(&self, name: &str) -> bool {
        let is_slip = nearest(name, self.own.iter().copied())
            .is_some_and(|close| strsim::osa_distance(name, close) <= MAX_SLIP_EDITS);
        (name.contains('_') || PLAIN_FLAGS.split_whitespace().any(|plain| plain == name))
            && !is_slip
            && !self.own.iter().any(|own| own.starts_with(name))
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn is_need(word: &str) -> bool {
    !word.starts_with('-') && (word.ends_with(".config") || format_by_name(word.as_ref()).is_some())
}

/// A model, or a file of further flags (`@FILE`), must not vanish as the value of a flag.
fn is_foreign_value(word: &str) -> bool {
    !word.starts_with(['-', '@']) && !is_need(word)
}
