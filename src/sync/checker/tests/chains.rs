//! The chain that is shown between two passes.

use super::sketch::plan;
use crate::sync::checker::{LinkKind, PassOrder, order_between};
use crate::sync::finding::{AccessKind, Finding, Missing, Problem};
use crate::sync::masks::Stages;
use crate::sync::plan::{Hazard, Plan, Site};

/// Each answer as the frames between the two and the chain in words.
fn chains(sketch: &str, names: [&str; 2]) -> Vec<(u32, Option<Vec<String>>)> {
    let plan = plan(sketch);
    let [one, other] =
        names.map(|name| plan.sited_commands().find(|it| it.1.name().is_some_and(|it| **it == *name)).unwrap().0);
    let words = |chain: Vec<LinkKind>| chain.into_iter().map(|link| plan.describe_link(link)).collect();
    order_between(&plan, one, other).into_iter().map(|order| (order.frames_apart, order.chain.map(words))).collect()
}

fn chain(links: &[&str]) -> Option<Vec<String>> {
    Some(links.iter().map(|&link| link.into()).collect())
}

#[test]
fn two_barriers_chain_only_through_a_stage_that_they_share() {
    let sketch = "top repeats=false
        buffer a
        buffer b
        submit graphics
        pass fill a COPY/TRANSFER_WRITE
        barrier b COPY/NONE COMPUTE_SHADER/NONE; a COPY/TRANSFER_WRITE COMPUTE_SHADER/NONE
        barrier a COMPUTE_SHADER/NONE VERTEX_SHADER/SHADER_STORAGE_READ
        pass draw a VERTEX_SHADER/SHADER_STORAGE_READ";
    let both = ["barrier on a: COPY to COMPUTE_SHADER", "barrier on a: COMPUTE_SHADER to VERTEX_SHADER"];
    assert_eq!(chains(sketch, ["draw", "fill"]), [(0, chain(&both))]);
    assert_eq!(
        chains(&sketch.replace("a COMPUTE_SHADER/NONE V", "a FRAGMENT_SHADER/NONE V"), ["fill", "draw"]),
        [(0, None)]
    );
}

#[test]
fn a_semaphore_leads_to_the_other_queue_and_the_host_leads_back_to_the_copys_next_turn() {
    let sketch = "top frames_in_flight=2
        buffer a sharing=concurrent copies=2
        submit compute signal done COMPUTE_SHADER
        pass simulate a COMPUTE_SHADER/SHADER_STORAGE_WRITE
        submit graphics wait done VERTEX_SHADER
        pass draw a VERTEX_SHADER/SHADER_STORAGE_READ";
    let forth = chain(&["signal \"done\" at COMPUTE_SHADER", "wait for \"done\" at VERTEX_SHADER"]);
    let back =
        chain(&["the host waits for frame f - 2 before it submits frame f", "only then comes submit 1 to compute"]);
    assert_eq!(chains(sketch, ["simulate", "draw"]), [(0, forth.clone()), (2, back.clone())]);
    assert_eq!(chains(&sketch.replace("copies=2", ""), ["simulate", "draw"]), [(1, None), (0, forth)]);
    assert_eq!(chains(&sketch.replace("done VERTEX", "done FRAGMENT"), ["simulate", "draw"]), [(0, None), (2, back)]);
}

#[test]
fn an_event_orders_only_what_comes_before_its_set_and_a_needless_order_is_told() {
    let sketch = "top repeats=false
        buffer a
        buffer b
        buffer c
        submit graphics
        pass first a COMPUTE_SHADER/SHADER_STORAGE_WRITE
        set_event e a COMPUTE_SHADER/SHADER_STORAGE_WRITE COMPUTE_SHADER/SHADER_STORAGE_READ
        pass between b COMPUTE_SHADER/SHADER_STORAGE_WRITE
        wait_event e a COMPUTE_SHADER/SHADER_STORAGE_WRITE COMPUTE_SHADER/SHADER_STORAGE_READ
        pass last c COMPUTE_SHADER/SHADER_STORAGE_WRITE";
    assert_eq!(
        chains(sketch, ["first", "last"]),
        [(0, chain(&["wait for event \"e\" on a: COMPUTE_SHADER to COMPUTE_SHADER"]))]
    );
    assert_eq!(chains(sketch, ["between", "last"]), [(0, None)]);
}

/// How the chains of a plan disagree with the checker's findings, if they do.
pub fn disagreement(plan: &Plan, findings: &[Finding]) -> Option<String> {
    let is_unordered = |order: &PassOrder| order.chain.is_none() && !order.conflicts.is_empty();
    if findings.is_empty() {
        let passes: Vec<Site> = plan.sited_commands().filter(|it| it.1.name().is_some()).map(|it| it.0).collect();
        let pairs =
            passes.iter().enumerate().flat_map(|(place, &one)| passes[place..].iter().map(move |&other| (one, other)));
        let wrong = pairs.flat_map(|(one, other)| order_between(plan, one, other)).find(is_unordered);
        return wrong.map(|order| format!("the plan is clean, but no chain is found: {order:?}"));
    }
    let is_valid = findings.iter().all(|finding| finding.problem.hazard() != Hazard::Invalid);
    findings.iter().filter(|_| is_valid).find_map(|finding| {
        let Problem::Race { missing: Missing::Order, .. } = finding.problem else { return None };
        let sides = [finding.producer.as_ref()?, finding.consumer.as_ref()?];
        let [producer, consumer] =
            sides.map(|it| it.site.filter(|_| it.kind == AccessKind::Pass && !it.scope.stages.contains(Stages::HOST)));
        let orders = order_between(plan, producer?.holder(), consumer?.holder());
        (!orders.iter().any(is_unordered))
            .then(|| format!("nothing orders {finding:?}, but a chain is found: {orders:?}"))
    })
}
