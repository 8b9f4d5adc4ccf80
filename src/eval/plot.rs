//! Precision against recall, as SVG.

use super::Evaluation;

/// In pixels: the plot's side, and the space to its left and above it.
const SIDE: f64 = 400.0;
const LEFT: f64 = 60.0;
const TOP: f64 = 20.0;
const MOST_POINTS: usize = 400;
/// Told apart with any kind of colour vision.
const COLOURS: [&str; 6] = ["#222222", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"];

fn x_of(recall: f64) -> f64 {
    LEFT + recall * SIDE
}

fn y_of(precision: f64) -> f64 {
    TOP + (1.0 - precision) * SIDE
}

impl Evaluation {
    /// An SVG image with each subset's curve of precision against recall.
    pub fn plot(&self) -> String {
        let mut lines = vec![
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="480" height="470" viewBox="0 0 480 470" font-family="sans-serif" font-size="13">"#.to_owned(),
            r#"<rect width="480" height="470" fill="white"/>"#.to_owned(),
        ];
        lines.extend(axes());
        let subsets = self.report().subsets;
        for (place, (name, subset)) in subsets.iter().enumerate() {
            let colour = COLOURS[place % COLOURS.len()];
            let points = curve(&self.precisions(name), subset.faces);
            lines.push(format!(
                r#"<polyline fill="none" stroke="{colour}" stroke-width="2" points="{points}"/>"#
            ));
            let name = name.replace(char::is_control, " ");
            let legend = format!("{}: AP {:.3}", html_escape::encode_text(&name), subset.ap);
            let y = y_of(0.0) - 18.0 * (subsets.len() - place) as f64;
            lines.push(format!(
                r#"<text x="{}" y="{y}" fill="{colour}">{legend}</text>"#,
                x_of(0.03)
            ));
        }
        lines.push("</svg>\n".to_owned());
        lines.join("\n")
    }
}

fn axes() -> Vec<String> {
    let label = |x: f64, y: f64, text: &str| {
        format!(r#"<text x="{x}" y="{y}" text-anchor="middle">{text}</text>"#)
    };
    let mut lines = vec![
        label(x_of(0.5), y_of(0.0) + 40.0, "Recall"),
        format!(r#"<g transform="rotate(-90)">{}</g>"#, label(-y_of(0.5), 18.0, "Precision")),
    ];
    for share in [0.0, 0.2, 0.4, 0.6, 0.8, 1.0] {
        let x = x_of(share);
        let y = y_of(share);
        lines
            .push(format!(r##"<path d="M{x} {TOP}v{SIDE}M{LEFT} {y}h{SIDE}" stroke="#dddddd"/>"##));
        lines.push(label(x, y_of(0.0) + 18.0, &format!("{share:.1}")));
        lines.push(label(LEFT - 18.0, y + 4.0, &format!("{share:.1}")));
    }
    lines
}

fn curve(precisions: &[f64], faces: usize) -> String {
    let point = |hits: usize| {
        let precision = precisions[hits.saturating_sub(1)];
        format!("{:.1},{:.1}", x_of(hits as f64 / faces as f64), y_of(precision))
    };
    let found = precisions.len();
    let steps = (0..found).step_by(found.div_ceil(MOST_POINTS).max(1));
    steps.chain((found > 0).then_some(found)).map(point).collect::<Vec<_>>().join(" ")
}
