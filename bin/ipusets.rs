fn main() -> std::process::ExitCode {
    accelutils::ipusets()
}
