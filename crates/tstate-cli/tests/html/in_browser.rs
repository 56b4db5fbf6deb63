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
    let shown = |browser: &mut Browser| browser.visible(".state h4, .changed td").join(": ");

    assert_eq!(browser.visible(".loop > label b"), ["b", "c", "d"]);
    assert_eq!(shown(&mut browser), "Step 4 of 4 d: 1 was 3");
    browser.click(":checked ~ .state .next");
    assert_eq!(shown(&mut browser), "Step 2 of 4 b: 2 was 1");
    browser.click(".step > label");
    assert_eq!(shown(&mut browser), "Step 0 of 4 (start)");
    browser.press_down_arrow();
    assert_eq!(shown(&mut browser), "Step 1 of 4 a: 1 was 0");
    browser.click(":checked ~ .state .back");
    assert_eq!(shown(&mut browser), "Step 0 of 4 (start)");
}
