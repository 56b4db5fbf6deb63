//! The comparison as a bar chart, one panel for each model.

/// A model, and each checker's time on it in seconds.
pub type Panel = (String, Vec<(String, f64)>);

const ROW: usize = 20;
const LABEL_WIDTH: usize = 210;
const BAR_WIDTH: f64 = 420.0;

/// The names are this program's own, so they need no escaping.
pub fn svg(panels: &[Panel]) -> String {
    let mut body = String::new();
    let mut y = 0;
    for (model, times) in panels {
        y += ROW + 8;
        body += &format!("<text x='10' y='{y}' font-weight='bold'>{model}</text>\n");
        let slowest = times.iter().map(|(_, seconds)| *seconds).fold(0.0, f64::max);
        for (name, seconds) in times {
            y += ROW;
            let width = BAR_WIDTH * seconds / slowest;
            let fill = if name.starts_with("tstate") { "#1f6feb" } else { "#9aa4af" };
            body += &format!("<text x='{}' y='{y}' text-anchor='end'>{name}</text>", LABEL_WIDTH - 8);
            body += &format!("<rect x='{LABEL_WIDTH}' y='{}' width='{width:.1}' height='14' fill='{fill}'/>", y - 12);
            body += &format!("<text x='{:.1}' y='{y}'>{seconds:.2} s</text>\n", LABEL_WIDTH as f64 + width + 6.0);
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n",
        y + ROW
    )
}
