fn main() -> std::process::ExitCode {
    accelutils::ortkernels()
}
