//! The frame as a list: one line for each pass, entry, wait and signal, in the order of submission.

use super::picture::severity_color;
use super::selection::{Selected, Selection, all_sites, selectable};
use crate::inspection::InspectedFrame;
use crate::spelling::one_line;
use crate::sync::plan::{Command, Plan, Site};
use crate::ui::theme;
use egui::text::{LayoutJob, TextFormat};
use egui::{Color32, FontId, Ui};
use rustc_hash::FxHashMap;

const LINE_HEIGHT: f32 = 17.0;

/// The list, with the selection that it last scrolled to.
#[derive(Default)]
pub struct CallList {
    /// Each line's site, and the gravest finding there. Made when it is first shown.
    lines: Option<Vec<(Site, Option<usize>)>>,
    revealed: u64,
}

impl CallList {
    pub fn forget_frame(&mut self) {
        self.lines = None;
    }

    pub fn show(&mut self, ui: &mut Ui, frame: &InspectedFrame, selection: &mut Selection) {
        let (plan, lines) = (&*frame.plan, self.lines.get_or_insert_with(|| lines(frame)));
        (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding.y) =
            (0.0, LINE_HEIGHT, 0.0);
        let mut area = egui::ScrollArea::vertical().auto_shrink(false);
        if std::mem::replace(&mut self.revealed, selection.changes()) != selection.changes()
            && let Some(place) =
                lines.iter().position(|(site, _)| [Some(*site), Some(site.holder())].contains(&selection.site()))
        {
            area = area.vertical_scroll_offset((place as f32 * LINE_HEIGHT - 0.4 * ui.available_height()).max(0.0));
        }
        area.show_rows(ui, LINE_HEIGHT, lines.len(), |ui, in_sight| {
            for &(site, finding) in &lines[in_sight] {
                let is_chosen = [selection.site(), selection.other()].contains(&Some(site));
                let line = egui::Button::selectable(is_chosen, text(frame, site, finding)).truncate();
                if ui.add(line.min_size(egui::vec2(ui.available_width(), LINE_HEIGHT))).clicked() {
                    selection.click(plan, Selected::Site(site), ui.input(|input| input.modifiers.shift));
                    self.revealed = selection.changes();
                }
            }
        });
    }
}

/// A call is listed by its entries.
fn lines(frame: &InspectedFrame) -> Vec<(Site, Option<usize>)> {
    let located =
        frame.findings.iter().enumerate().rev().filter_map(|(index, it)| Some((selectable(it.consumer.site?), index)));
    let findings: FxHashMap<_, _> = located.collect();
    let has_line =
        |site: &Site| site.item.is_some() || frame.plan.command_at(*site).is_none_or(|it| it.call_entries().is_empty());
    all_sites(&frame.plan).filter(has_line).map(|site| (site, findings.get(&site).copied())).collect()
}

fn text(frame: &InspectedFrame, site: Site, finding: Option<usize>) -> LayoutJob {
    let (plan, mut job) = (&*frame.plan, LayoutJob::default());
    let mut add = |space, text: &str, size, color| {
        job.append(
            &one_line(text),
            space,
            TextFormat { valign: egui::Align::Center, ..TextFormat::simple(FontId::proportional(size), color) },
        )
    };
    let (indent, color) = style(plan, site);
    add(indent, &plan.describe_site(site), 12.0, color);
    if let Some(finding) = finding.map(|index| &frame.findings[index]) {
        add(10.0, &finding.kind, 11.0, severity_color(finding.severity));
    }
    if let Some(entry) = plan.barrier_at(site) {
        add(10.0, &Plan::describe_masks(entry).join("    "), 10.5, theme::FAINT);
    }
    job
}

fn style(plan: &Plan, site: Site) -> (f32, Color32) {
    match (plan.command_at(site), site.item) {
        (None, None) => (0.0, theme::queue(plan.submits[site.submit].queue)),
        (None, Some(_)) => (12.0, theme::GOOD),
        (Some(command), None) if command.name().is_some() => (12.0, theme::BRIGHT),
        (Some(command), _) if command.event().is_some() => (24.0, theme::EVENT),
        (Some(Command::NextSubpass | Command::EndRendering), _) => (12.0, theme::FAINT),
        (Some(_), _) => (24.0, theme::TEXT),
    }
}
