//! Turns a plan's commands into operations, once for all the frames that run them.

mod context;
mod render_pass;

pub use render_pass::{implicit_incoming, implicit_outgoing};

use super::operation::SubmitStep;
use crate::sync::plan::{Command, Plan};
use context::SubmitLowering;

/// A submit's operations. `origins` are a stream's numbers for its commands.
pub fn lower(plan: &Plan, plan_number: u64, submit: usize, origins: Vec<u32>) -> Vec<SubmitStep> {
    let (lowering, commands) =
        (SubmitLowering::new(plan, plan_number, submit, origins), &plan.submits[submit].commands);
    let (mut operations, mut next) = (Vec::new(), 0);
    while let Some(command) = commands.get(next) {
        let mut last = next;
        operations.push(match command {
            Command::BeginRendering(rendering) => {
                last += commands[next..].iter().take_while(|&command| *command != Command::EndRendering).count();
                SubmitStep::RenderPass(render_pass::of_rendering(&lowering, next..last, rendering))
            }
            Command::Pass(pass) if pass.subpass.is_some() => {
                SubmitStep::RenderPass(render_pass::of_pass(&lowering, next, pass))
            }
            _ => SubmitStep::Single(lowering.command(next, None)),
        });
        next = last + 1;
    }
    operations
}
