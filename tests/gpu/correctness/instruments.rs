//! The instruments can be switched at any frame, and leave the work as it is.

use super::lab::{clean_trial, lab, trial};
use crate::support::validation_available;

#[test]
fn instruments_can_be_switched_live_with_no_false_tag() {
    if validation_available() {
        let switches = "tags=off 3:tags=on 4:tags=off 4:timing=passes 5:tags=on 6:timing=off";
        for scene in ["own-passes post_latency=1", "renderer=splat buffering=single", "scene=deferred"] {
            let (switched, steady) = (clean_trial(lab(), 6, &format!("{scene} {switches}")), trial(lab(), 6, scene));
            switched.assert_same_state(&steady);
            switched.assert_same_picture(&steady);
        }
    }
}

#[test]
fn what_an_untagged_frame_left_is_not_counted_as_checked() {
    let checked = |frames, switches| {
        let settings = format!("particles=1 bloom=off lights=0 backdrop=0 {switches}");
        trial(lab(), frames, &settings).outcome.exits(0).json["tags"]["checked"].as_u64().unwrap()
    };
    // The draw checks the record and the arguments; the trails and the tone mapper check an image each.
    let of_this_frame = 2 + 2 * 48 * 32;
    let of_the_last = 1 + 48 * 32;
    assert_eq!(checked(3, "tags=off"), 0);
    assert_eq!(checked(3, "tags=off 3:tags=on"), of_this_frame);
    assert_eq!(checked(4, "tags=off 3:tags=on"), 2 * of_this_frame + of_the_last);
}

#[test]
fn without_instruments_the_state_and_the_picture_are_the_same() {
    // Where drawn and cleared texels meet, a tag check reads one of them unfiltered, and bloom would show that.
    for renderer in ["renderer=sprites bloom=off", "renderer=splat"] {
        let [with, without] = ["", "tags=off timing=off"].map(|off| trial(lab(), 4, &format!("{renderer} {off}")));
        without.assert_same_state(&with);
        without.assert_same_picture(&with);
    }
}
