//! What a finished run left behind.

use serde_json::Value;

pub struct Outcome {
    pub command: String,
    pub status: i32,
    /// Standard output, parsed; null unless it is one JSON document.
    pub json: Value,
    pub stdout: String,
    pub stderr: String,
    /// The layer's recording; empty unless it was asked for.
    pub calls: Vec<Value>,
    /// What validation said, if it was turned on from outside.
    pub validation_log: String,
}

impl Outcome {
    /// Fails, showing the command and its output, on any other exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "exit status of {}\n{}\n{}", self.command, self.stdout, self.stderr);
        self
    }

    /// The recorded calls of one kind, such as `submit`.
    pub fn calls_to<'a>(&'a self, call: &'a str) -> impl Iterator<Item = &'a Value> {
        self.calls.iter().filter(move |line| line["call"] == call)
    }

    /// The submitted commands of one kind, such as `barrier`, from both queues in the order of submission.
    pub fn commands<'a>(&'a self, cmd: &'a str) -> impl Iterator<Item = &'a Value> {
        let all = self.calls_to("submit").flat_map(|submit| submit["commands"].as_array().unwrap());
        all.filter(move |command| command["cmd"] == cmd)
    }
}
