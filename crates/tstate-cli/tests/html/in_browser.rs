//! What only a browser can tell: which elements a page has, and which of them show.

use crate::browser::Browser;
use crate::{Desk, LASSO, relay};

#[test]
fn hostile_names_are_text_and_make_no_element() {
    let Some(mut browser) = Browser::start() else { return };
    let hostile = [
        "<script>document.title='run'</script>",
        "</title></text></svg><img src=x>",
        "' autofocus x='\"><hr>",
        "&lt;&amp; <!-- ]]>",
    ];
    let mut elements = Vec::new();
    for (file, names) in [("plain.pnml", ["a", "b", "c", "d"]), ("<hr>'.pnml", hostile)] {
        let places = names.map(|name| format!("P{name}"));
        let actions = names.map(String::from);
        let desk = Desk::new().file(file, &relay(&places, &actions));
        desk.page(&["check", file, "--deadlock", "--invariant", "idle == 0", "--keep-going"], 1);
        browser.open(&desk.path("page.html"));

        assert_eq!(browser.read("h1", "textContent"), [file]);
        assert_eq!(browser.read("title", "textContent")[0], format!("{file} – tstate check"));
        assert_eq!(browser.read(".step > label b", "textContent")[1..], names[..3]);
        assert_eq!(browser.visible(".fields th")[1..], places);
        assert_eq!(browser.read(".arrow title", "textContent"), names[..3]);
        assert_eq!(browser.read("#never code", "textContent"), names[3..]);
        // How many lines of text a state takes in the graph depends on the length of its names.
        elements.push(browser.read(":not(.node text)", "localName + it.getAttributeNames()"));
    }
    assert_eq!(elements[0], elements[1]);
}

#[test]
fn the_mouse_and_the_keys_step_through_a_lasso() {
    let Some(mut browser) = Browser::start() else { return };
    let desk = Desk::new().file("m.aut", LASSO);
    desk.page(&["check", "m.aut", "--ltl", "F state == 4"], 1);
    browser.open(&desk.path("page.html"));
    let shown = |browser: &mut Browser| browser.visible(".state h4, .action, .changed td").join(": ");

    assert_eq!(browser.visible(".loop > label b"), ["b", "c", "d"]);
    assert_eq!(shown(&mut browser), "Step 4 of 4: d: 1 was 3");
    browser.click(":checked ~ .state .next");
    assert_eq!(shown(&mut browser), "Step 2 of 4: b: 2 was 1");
    browser.click(".step > label");
    assert_eq!(shown(&mut browser), "Step 0 of 4: (start)");
    browser.press_down_arrow();
    assert_eq!(shown(&mut browser), "Step 1 of 4: a: 1 was 0");
    browser.click(":checked ~ .state .back");
    assert_eq!(shown(&mut browser), "Step 0 of 4: (start)");
}

#[test]
fn a_phone_shows_whole_actions_added_items_and_the_last_step() {
    let Some(mut browser) = Browser::start() else { return };
    browser.resize(390, 800);
    let desk = Desk::new().file("m.m", include_str!("../../../../examples/murphi/lock_server.m"));
    desk.page(&["check", "m.m", "--const", "EAGER=true"], 1);
    browser.open(&desk.path("page.html"));

    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    let clipped = browser.read(".step > label, .step > label *", "scrollWidth > it.clientWidth + 1 ? 'cut' : ''");
    assert!(clipped.concat().is_empty());
    assert!(browser.visible(".step > label ins")[0].starts_with("+{kind: Request, client: "));
    let list = browser.area(".steps");
    let step = browser.area(".step:has(:checked)");
    assert!(browser.area(".step").bottom < list.top, "the trace is too short to scroll");
    assert!(list.top <= step.top && step.bottom <= list.bottom);
}

#[test]
fn the_graph_has_no_overlaps_and_can_be_zoomed_panned_and_followed() {
    let Some(mut browser) = Browser::start() else { return };
    let desk = Desk::new();
    desk.page(&["explore", "two-phase:2"], 0);
    browser.open(&desk.path("page.html"));
    let overlaps = "const all = [...document.querySelectorAll('.node rect, .arrow text')].map(it => it.getBBox());
        all.filter(a => all.some(b => a !== b && a.x < b.x + b.width && b.x < a.x + a.width
            && a.y < b.y + b.height && b.y < a.y + a.height)).length";
    assert_eq!(browser.read(".node", "localName").len(), 56);
    assert_eq!(browser.evaluate(overlaps), 0);

    browser.evaluate("document.querySelector('.viewer').scrollIntoView()");
    browser.click(".node.initial");
    let start = browser.visible(".chosen-state pre");
    assert_eq!(start, browser.read(".node.initial title", "textContent"));
    browser.click(".chosen-state button");
    assert_ne!(browser.visible(".chosen-state pre"), start);

    let before = browser.area(".chosen");
    browser.drag(".chosen", 0.0, -30.0);
    assert_eq!((browser.area(".chosen").top - before.top).round(), -30.0);
    browser.click("[name=fit]");
    let canvas = browser.area(".canvas");
    let picture = browser.area(".canvas svg");
    assert!(canvas.left <= picture.left && picture.right <= canvas.right && picture.bottom <= canvas.bottom);
    browser.click("[name=in]");
    assert!(browser.area(".canvas svg").width > 1.3 * picture.width);
    browser.pinch(".canvas");
    assert!(browser.area(".canvas svg").width > 2.6 * picture.width);
}
