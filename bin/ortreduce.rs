fn main() -> std::process::ExitCode {
    accelutils::ortreduce()
}
