//! Whatever the editor offers, in any order and under any switch that follows, is a valid call and can be replayed.

use super::tests::{invalid_calls, real_settings, settled};
use super::*;
use crate::engine::breaking::{break_with, spell_for_config};
use crate::sync::checker::Checker;
use crate::sync::edit::{Change, Control, Offer, OfferedEdits, Revision};
use crate::sync::plan::{Item, Site};
use crate::sync::planner::tests::bench::random_strategy;
use crate::sync::strategy::QueueLayout;
use crate::sync::wording::Wording;
use fastrand::Rng;
use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use strum::VariantArray;

type OfferKind = (Control, Option<Discriminant<Change>>);

/// Of the kinds that are offered, one that has been tried least. Half the time the last edit's entry is edited again.
fn any_offer(offered: &OfferedEdits, tried: &mut HashMap<OfferKind, u32>, rng: &mut Rng) -> Offer {
    let of_commands = offered
        .shown
        .sited_commands()
        .flat_map(|(site, command)| [site].into_iter().chain(command.barrier_items().map(move |item| site.at(item))));
    let of_waits =
        offered.shown.submits.iter().enumerate().flat_map(|(submit, it)| {
            (0..it.waits.len()).map(move |index| Site::of_submit(submit).at(Item::Wait(index)))
        });
    let mut sites: Vec<_> = of_commands.chain(of_waits).collect();
    let is_last = |site: &Site| {
        let both = offered.edits.last().zip(offered.shown.barrier_at(*site));
        both.is_some_and(|(edit, entry)| edit.target.is_among(&entry.reasons))
    };
    if rng.bool() && sites.iter().any(is_last) {
        sites.retain(is_last);
    }
    let mut offers: Vec<_> = sites.into_iter().flat_map(|site| offered.at(site)).flatten().collect();
    offers.retain(|offer| offer.revision.is_ok());
    let kind = |offer: &Offer| match &offer.revision {
        Ok(Revision::Make(edit)) => (offer.control, Some(discriminant(&edit.change))),
        _ => (offer.control, None),
    };
    rng.shuffle(&mut offers);
    let chosen = offers.into_iter().min_by_key(|offer| tried.get(&kind(offer)).copied()).unwrap();
    *tried.entry(kind(&chosen)).or_default() += 1;
    chosen
}

/// `SYNCLAB_FUZZ_SEED` picks other edits.
#[test]
fn offered_edits_make_only_valid_calls_and_replay_from_their_spelling() {
    let rng = &mut Rng::with_seed(std::env::var("SYNCLAB_FUZZ_SEED").map_or(4, |seed| seed.parse().unwrap()));
    let mut tried = HashMap::new();
    let with_halves = ["api=sync2", "api=legacy"].map(|api| {
        let mut settings = Settings::default();
        [api, "async_work=all", "events=on", "schedule=declared"].iter().for_each(|it| settings.assign(it).unwrap());
        (settings, QueueLayout::Split)
    });
    for (settings, layout) in real_settings(3).filter(|(settings, _)| settings.passes.len() < 8).chain(with_halves) {
        let device = Capabilities::imagined(layout);
        let settings = settings.in_effect(&device).0;
        let (frame, mut planned) = settled(&settings, layout, &[]);
        let (graph, unedited) = (frame.graph(|index| index.raw().into()), UneditedPlan::new(&settings, &device));
        let (mut checker, mut edits) = (Checker::default(), Vec::new());
        planned.state = PlannerState::default();
        let mut run = |settings: &Settings, edits: &[Edit], frames: usize| {
            for _ in 0..frames {
                planned = planned.state.plan(&graph, &settings.strategy(), &device.queues, false, edits);
                let (plan, context) = (&planned.submitted, || format!("{edits:#?}\n{}", planned.submitted));
                runnable(frame.clone(), &planned).unwrap_or_else(|refusal| panic!("{refusal}\n{}", context()));
                assert_eq!(
                    invalid_calls(Wording::findings(plan, &checker.observe(plan).unwrap())),
                    [],
                    "{}",
                    context()
                );
            }
            planned.described.clone()
        };
        let mut shown = run(&settings, &edits, 5);
        for _ in 0..14 {
            let planned = unedited.get().unwrap();
            let offered = OfferedEdits { planned, shown: &shown, edits: &edits, hides_planned: false };
            let offer = any_offer(&offered, &mut tried, rng);
            edits = offer.revision.unwrap().of(&edits, planned);
            shown = run(&settings, &edits, 2);
        }

        let spelled = spell_for_config(&edits, &settings, &device);
        let breakages: Vec<_> = spelled.iter().map(|text| text.parse().unwrap()).collect();
        let replayed = break_with(&breakages, settings.clone(), |same| same, &device).unwrap().1;
        let [replayed, made] = [&replayed, &edits].map(|edits| settled(&settings, layout, edits).1.described);
        assert!(replayed == made, "{spelled:#?}\n{replayed}\n{made}");
        for _ in 0..2 {
            run(&random_strategy(rng), &edits, 2);
        }
    }
    let controls: HashSet<_> = tried.keys().map(|(control, _)| control).collect();
    let changes: HashSet<_> = tried.keys().filter_map(|(_, change)| *change).collect();
    assert_eq!(controls.len(), Control::VARIANTS.len(), "only {controls:?} were tried");
    assert_eq!(changes.len(), 12, "every change but two is offered, which only faults make");
}
