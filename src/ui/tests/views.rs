//! The frame picture, the findings and the inspector.

use super::support::*;
use crate::sync::strategy::QueueLayout;

#[test]
fn the_inspector_shows_the_plan_the_owners_and_the_last_switch() {
    let mut panel = open(QueueLayout::Split);
    click(&mut panel, "async=off");
    click(&mut panel, "Inspector");
    assert!(shows(&panel, "graphics queue, family 0: submit 1") && !shows(&panel, "compute queue, family"));
    assert!(copied_by(&mut panel, "C++").contains("vkCmdPipelineBarrier2"));
    click(&mut panel, "Owners and layouts");
    assert!(shows(&panel, "tonemap: family 0") && !shows(&panel, "submit 1"));
    click(&mut panel, "Last switch");
    assert!(shows(&panel, " to 1; barrier and event calls"));
}
