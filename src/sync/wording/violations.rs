//! Each rule of valid usage in words, with where the specification states it.

use crate::sync::finding::Violation;
use crate::sync::masks::mask_names;
use crate::sync::plan::{Plan, Queue};

const LAYOUTS: &str = "specification, \"Image Layouts\"";
const OWNERSHIP: &str = "specification, \"Queue Family Ownership Transfer\"";
const EVENTS: &str = "specification, \"Events\"";

/// A violation in words.
pub struct Explanation {
    pub message: String,
    pub rule: &'static str,
    /// What to do, where the finding has no fix of its own.
    pub hint: &'static str,
}

/// `name` is that of the semaphore, the fence or the event.
pub fn explain(plan: &Plan, queue: Option<&Queue>, name: &str, violation: &Violation) -> Explanation {
    let on_queue = queue.map(|queue| format!("`{}` is a {} queue", queue.name, queue.kind)).unwrap_or_default();
    let (message, rule, hint) = match *violation {
        Violation::StagesNotOnQueue(stages) => (
            format!("{on_queue}, which has no {} stage", mask_names(stages)),
            "specification, table \"Supported Pipeline Stage Flags\"",
            "move the pass to a queue that has the stage",
        ),
        Violation::AccessNotInStages { access, stages } => (
            format!("{} cannot make the access {access:?} on this queue", mask_names(stages)),
            "specification, table \"Supported Access Types\"",
            "name the stage that makes the access",
        ),
        Violation::CommandNotOnQueue(command) => (
            format!("{on_queue}, which cannot run vkCmd{command}"),
            "specification, the command's \"Supported Queue Types\"",
            "move it to a queue that can",
        ),
        Violation::WriteInReadOnlyLayout(layout) => (
            format!("a write in {layout:?}, which is read-only"),
            LAYOUTS,
            "change to a layout that allows the write. A depth attachment's store is a write at LATE_FRAGMENT_TESTS alone",
        ),
        Violation::AccessNotInLayout { access, layout } => (
            format!("this image cannot take the access {access:?} in {layout:?}"),
            LAYOUTS,
            "change to a layout that allows the access; GENERAL allows all that the image's aspects do",
        ),
        Violation::LayoutNotForAspect(layout) => (
            format!("{layout:?} is not a layout for these aspects"),
            LAYOUTS,
            "name the aspect that the layout is for, or use a layout for all of the image's aspects",
        ),
        Violation::LayoutNotForAttachment(layout) => (
            format!("a subpass cannot use an attachment in {layout:?}"),
            LAYOUTS,
            "use an attachment layout, a read-only one, or GENERAL",
        ),
        Violation::TransitionToUndefined => (
            "no image can change to UNDEFINED or PREINITIALIZED".into(),
            "VUID-VkImageMemoryBarrier2-newLayout-01198",
            "state the layout of its next use",
        ),
        Violation::HostTransitionFromOpaqueLayout(layout) => (
            format!("the source stage is HOST, but the host cannot access an image in {layout:?}"),
            "VUID-VkImageMemoryBarrier2-srcStageMask-03855",
            "remove HOST from src_stage",
        ),
        Violation::TransferOnNeitherFamily => (
            "a transfer on a queue of neither family".into(),
            "VUID-vkCmdPipelineBarrier2-srcQueueFamilyIndex-10387",
            "release on a queue of src_family, and acquire on one of dst_family",
        ),
        Violation::TransferOutsideBarrier => {
            ("only a pipeline barrier can transfer ownership".into(), OWNERSHIP, "move the entry to a barrier command")
        }
        Violation::HostStageInTransfer => (
            "a transfer names the HOST stage".into(),
            "VUID-VkBufferMemoryBarrier2-srcStageMask-03851",
            "give the host a barrier of its own",
        ),
        Violation::HostStageInEvent => (
            "an event cannot be set or reset with the HOST stage".into(),
            "VUID-vkCmdSetEvent2-srcStageMask-09391, -dstStageMask-09392, VUID-vkCmdResetEvent2-stageMask-03830",
            "give the host a barrier of its own",
        ),
        Violation::HostStageInWait => {
            ("a wait cannot block the HOST stage".into(), "VUID-VkSubmitInfo-pWaitDstStageMask-00078", "")
        }
        Violation::AliasesInOneCommand => (
            "it shares memory with another of the same command, one of the two is written, and nothing can order them"
                .into(),
            "specification, \"Memory Aliasing\"",
            "give each memory of its own, or use them in different commands",
        ),
        Violation::CopyOverlapsItself => (
            "a copy's or a blit's source and destination overlap".into(),
            "VUID-VkCopyBufferInfo2-pRegions-00117, VUID-VkBlitImageInfo2-pRegions-00217",
            "state the range of each, and keep them apart",
        ),
        Violation::NotAttached => (
            "this image is not an attachment of the current subpass".into(),
            "specification, \"Render Pass\"; VUID-vkCmdPipelineBarrier2-image-04073",
            "list it in `attachments`, with a layout for this subpass. A resolve target is one with load = \"DONT_CARE\"",
        ),
        Violation::FeedbackLoop => (
            "a shader samples or stores to an attachment of its own subpass, and one of the two writes".into(),
            "VUID-vkCmdDraw-None-06537, -10795, -12338",
            "read it as an input attachment, in ATTACHMENT_FEEDBACK_LOOP_OPTIMAL, or after the rendering",
        ),
        Violation::FenceStillPending => (
            "this submit's fence is that of an earlier one, which the host has not waited for".into(),
            "VUID-vkQueueSubmit2-fence-04895",
            "give each submit a fence of its own",
        ),
        Violation::ImageNotAcquired => (
            "an earlier frame's swapchain image has been presented, and is not this frame's to use".into(),
            "specification, \"WSI Swapchain\"",
            "copy what is needed to an image of your own before presenting",
        ),
        Violation::NonGraphicsStagesInSubpass(stages) => (
            format!("a subpass has no {} stage", mask_names(stages)),
            "specification, \"Render Pass\"; VUID-VkRenderPassCreateInfo2-pDependencies-03054, -03055",
            "keep a subpass's passes, its barriers and its own side of each dependency to graphics stages",
        ),
        Violation::DependencyGoesBackwards => (
            "a dependency must lead to a later subpass, or have one external side".into(),
            "VUID-VkSubpassDependency2-srcSubpass-03084, -03085",
            "swap src_subpass and dst_subpass, or remove it",
        ),
        Violation::LeavesFramebufferSpace => (
            "within a subpass, these stages must all be framebuffer-space stages".into(),
            "VUID-vkCmdPipelineBarrier2-None-07890, -srcStageMask-09556",
            "end the rendering, put the barrier outside, and begin another",
        ),
        Violation::NoSelfDependency => (
            "no dependency from this subpass to itself has all of the barrier's stages and accesses".into(),
            "VUID-vkCmdPipelineBarrier2-None-07889",
            "add one to the render pass, with this subpass as both src_subpass and dst_subpass",
        ),
        Violation::TransitionInSubpass => (
            "a barrier within a subpass can change neither layout nor owner".into(),
            "VUID-vkCmdPipelineBarrier2-oldLayout-01181, -srcQueueFamilyIndex-01182",
            "move the entry ahead of the rendering",
        ),
        Violation::BufferBarrierInSubpass => (
            "a render pass object takes no buffer barrier".into(),
            "VUID-vkCmdPipelineBarrier2-bufferMemoryBarrierCount-01178",
            "make it a global barrier, by leaving out its resource",
        ),
        Violation::EventChangedInSubpass => (
            "an event cannot be set or reset within a rendering".into(),
            "VUID-vkCmdSetEvent2-renderpass, VUID-vkCmdResetEvent2-renderpass",
            "move the command to after the rendering",
        ),
        Violation::NeverSignalled => (
            format!("nothing signals what this wait for `{name}` waits for"),
            "specification, \"Semaphore Waiting\"",
            "have the producer's submit signal it",
        ),
        Violation::Deadlock => (
            format!("deadlock: the signal of `{name}` cannot run until this wait for it has ended"),
            "specification, \"Queue Forward Progress\"",
            "signal it in an earlier submit, or wait for an earlier frame's signal with frames_ago = 1",
        ),
        Violation::TimelineMayNotRise => (
            format!("this signal of `{name}` may come before, or not exceed, the one that should precede it"),
            "VUID-VkSubmitInfo2-semaphore-03882",
            "give each signal a name of its own, or give them rising values and order them",
        ),
        Violation::BinaryWaitWithoutSignal => (
            format!("`{name}` is binary, and no signal that could run has been submitted since its last wait"),
            "VUID-vkQueueSubmit2-semaphore-03873",
            "submit its signal, and all that the signal waits for, before this wait",
        ),
        Violation::BinarySignalNotAwaited => (
            format!("`{name}` is binary, and is signalled again with no wait in between"),
            "VUID-vkQueueSubmit2-semaphore-03868",
            "",
        ),
        Violation::AcquireNotAwaited(semaphore) => (
            format!(
                "nothing waits for `{}`, so it is still signalled when it is next used to acquire",
                plan.semaphores[semaphore].name
            ),
            "VUID-vkAcquireNextImageKHR-semaphore-01286",
            "wait for it in the first submit",
        ),
        Violation::BinaryReusedEarly => (
            format!("`{name}` is binary, and its last wait may still be pending when this signal runs"),
            "VUID-vkQueueSubmit2-semaphore-03868",
            "give it a copy for each frame in flight, or make it a timeline",
        ),
        Violation::AcquireSemaphoreReusedEarly => (
            format!("`{name}` is used to acquire an image while an earlier frame's wait for it may still be pending"),
            "VUID-vkAcquireNextImageKHR-semaphore-01779",
            "let the host wait for that frame first, and give the semaphore a copy for each frame in flight",
        ),
        Violation::PresentSemaphoreByFrame => (
            format!("`{name}` is chosen by frame, and no fence tells when presentation has finished waiting for it"),
            "VUID-vkQueueSubmit2-semaphore-03868",
            "",
        ),
        Violation::NeverPresented(semaphore) => (
            format!("presentation waits for `{}`, which nothing signals", plan.semaphores[semaphore].name),
            "VUID-vkQueuePresentKHR-pWaitSemaphores-03268",
            "",
        ),
        Violation::EventNotSet => {
            (format!("event `{name}` is not set before this wait"), "VUID-vkCmdWaitEvents2-pEvents-03841", "")
        }
        Violation::EventSetOnOtherQueue => {
            (format!("event `{name}` is set on another queue"), EVENTS, "use a semaphore between queues")
        }
        Violation::EventHalvesDiffer => (
            format!("event `{name}` is set and waited for with different dependencies"),
            "VUID-vkCmdWaitEvents2-pEvents-10788",
            "give both commands the same entries",
        ),
        Violation::ResetRaces => (
            format!("event `{name}` may be reset before its last set or wait has run"),
            "VUID-vkCmdResetEvent2-event-03832",
            "reset it on the queue that waits for it, after the wait",
        ),
        Violation::SetRacesWithReset => (
            format!("event `{name}` may be set before its last reset has run"),
            EVENTS,
            "order the set after the reset, with a semaphore or a wait of the host",
        ),
    };
    Explanation { message, rule, hint }
}
