fn main() -> std::process::ExitCode {
    accelutils::mlirchains()
}
