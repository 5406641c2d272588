fn main() -> std::process::ExitCode {
    accelutils::rcclsum()
}
