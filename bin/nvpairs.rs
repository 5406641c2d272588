fn main() -> std::process::ExitCode {
    accelutils::nvpairs()
}
