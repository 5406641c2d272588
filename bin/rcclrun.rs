fn main() -> std::process::ExitCode {
    accelutils::rcclrun()
}
