fn main() -> std::process::ExitCode {
    accelutils::ipudev()
}
