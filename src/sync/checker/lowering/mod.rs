//! Turns a plan's commands into operations, once for all the frames that run them.

mod context;
mod render_pass;

pub use render_pass::{implicit_incoming, implicit_outgoing};

use super::operation::SubmitStep;
use crate::sync::plan::{Command, Plan};
use context::SubmitLowering;

/// Each submit's operations.
pub fn lower(plan: &Plan, plan_number: u64) -> Vec<Vec<SubmitStep>> {
    let submit = |index: usize| {
        let (lowering, commands) = (SubmitLowering::new(plan, plan_number, index), &plan.submits[index].commands);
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
    };
    (0..plan.submits.len()).map(submit).collect()
}
