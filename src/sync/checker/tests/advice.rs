use super::sketch::plan;
use crate::sync::checker::review;
use crate::sync::wording::Wording;

const TIGHT: &str = "top frames_in_flight=1
    buffer data
    submit graphics
    pass write data copy/transfer_write
    barrier data copy/transfer_write index_input/index_read
    pass read data index_input/index_read";

fn advice_on(sketch: &str) -> Vec<String> {
    let plan = plan(sketch);
    let review = review(&plan).unwrap();
    assert_eq!(review.findings, []);
    review.advice.iter().map(|advice| Wording::new(&plan, None).advice(advice).message).collect()
}

#[test]
fn an_exact_barrier_and_one_for_the_host_get_none() {
    assert_eq!(advice_on(&format!("{TIGHT}\nbarrier * all_commands/memory_write host/host_read")), [""; 0]);
}

#[test]
fn a_wide_barrier_or_event_gets_its_narrower_masks() {
    let (tight, wide) =
        ("copy/transfer_write index_input/index_read", "all_commands/memory_write all_graphics/memory_read");
    let expected = "the barrier on data is wider than its accesses require: COPY / TRANSFER_WRITE -> INDEX_INPUT / \
            INDEX_READ would do";
    assert_eq!(advice_on(&TIGHT.replace(tight, wide)), [expected]);
    let event = format!("set_event ready data {wide}\nwait_event ready data {wide}");
    assert_eq!(advice_on(&TIGHT.replace(&format!("barrier data {tight}"), &event)), [expected]);
}

#[test]
fn a_repeated_barrier_is_needless() {
    let sketch = TIGHT.replace("pass read", "barrier * copy/transfer_write index_input/index_read\npass read");
    assert_eq!(advice_on(&sketch), ["the global barrier is needless: the frame is correct without it"]);
}

#[test]
fn the_links_of_a_chain_are_left_alone() {
    let chain = TIGHT.replace("write index_input", "write compute_shader\nbarrier * compute_shader index_input");
    let advice = review(&plan(&format!("{chain}\nbarrier * clear blit"))).unwrap().advice;
    assert_eq!(advice.iter().map(|advice| advice.site.command).collect::<Vec<_>>(), [Some(4)]);
}

#[test]
fn a_layout_change_is_narrowed_but_stays() {
    let advice = advice_on(
        "top frames_in_flight=1
        image target
        submit graphics
        barrier target all_commands/memory_write all_commands/memory_write undefined general
        pass fill target clear/transfer_write general",
    );
    assert!(matches!(&advice[..], [only] if only.contains("NONE / NONE -> CLEAR / TRANSFER_WRITE")), "{advice:?}");
}

#[test]
fn what_was_stated_as_a_group_is_not_spelled_out() {
    let sketch = "top frames_in_flight=1
        buffer data
        buffer other
        submit graphics
        pass write data transfer/transfer_write; other transfer/transfer_read
        barrier * all_commands/memory_write all_commands/memory_read|memory_write
        pass read data transfer/transfer_read; other clear/transfer_write";
    let advice = advice_on(sketch);
    assert!(
        matches!(&advice[..], [only] if only.contains("ALL_TRANSFER / TRANSFER_WRITE -> ALL_TRANSFER / TRANSFER_READ ")),
        "{advice:?}"
    );
    let exact = sketch.replace(
        "all_commands/memory_write all_commands/memory_read|memory_write",
        "transfer/transfer_write transfer/transfer_read",
    );
    assert_eq!(advice_on(&exact), [""; 0]);
}

#[test]
fn a_barrier_between_atomics_stays_and_any_in_a_stream() {
    let add = "pass add data compute_shader/shader_read|shader_write atomic=true";
    let barrier = "barrier * compute_shader/shader_write compute_shader/shader_storage_read|shader_write";
    assert_eq!(
        advice_on(&format!("top frames_in_flight=1\nbuffer data\nsubmit graphics\n{add}\n{barrier}\n{add}")),
        [""; 0]
    );
    let stream = format!("buffer data\nsubmit graphics\n{add}\n{barrier}\n{barrier}\n{add}");
    assert_eq!(advice_on(&format!("top repeats=false\n{stream}")), [""; 0]);
}

#[test]
fn the_barrier_between_a_read_and_an_update_is_needed() {
    let text = include_str!("../../../../tests/cases/update-after-read.good.toml");
    assert_eq!(review(&crate::sync::file::read(text).unwrap().plan).unwrap().advice, []);
}

#[test]
fn vulkan_1_0_is_advised_in_its_own_terms() {
    let advice = advice_on(
        "top frames_in_flight=1 legacy=true
        image target
        submit graphics
        barrier target all_commands compute_shader/shader_write undefined general
        pass fill target compute_shader/shader_write general",
    );
    assert!(
        matches!(&advice[..], [only] if only.contains("TOP_OF_PIPE / NONE -> COMPUTE_SHADER / SHADER_WRITE")),
        "{advice:?}"
    );
}
