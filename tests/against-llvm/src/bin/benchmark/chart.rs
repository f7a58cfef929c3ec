//! The speed table as a bar chart.

pub struct Bar {
    pub label: String,
    /// How many times as fast as LLVM.
    pub factor: f64,
}

const LEFT: f64 = 180.0;
const LONGEST: f64 = 440.0;
const TOP: usize = 40;
const ROW: usize = 26;

/// The scale is logarithmic, and starts at half of LLVM's speed so that a loss shows too.
pub fn svg(bars: &[Bar]) -> String {
    let largest = bars.iter().map(|bar| bar.factor).fold(10.0, f64::max);
    let length = |factor: f64| (LONGEST * (factor * 2.0).ln() / (largest * 2.0).ln()).max(1.0);
    let bottom = TOP + ROW * bars.len();
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{}" font-family="sans-serif" font-size="13">"#,
            bottom + ROW
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(r#"<text x="{LEFT}" y="24" font-weight="bold">Times as fast as LLVM 22 (log scale)</text>"#),
    ];
    for (number, Bar { label, factor }) in bars.iter().enumerate() {
        let (y, width) = (TOP + ROW * number, length(*factor));
        lines.extend([
            format!(r#"<text x="{}" y="{}" text-anchor="end">{label}</text>"#, LEFT - 8.0, y + 14),
            format!(r#"<rect x="{LEFT}" y="{y}" width="{width:.0}" height="18" fill="steelblue"/>"#),
            format!(r#"<text x="{:.0}" y="{}">{factor:.1}×</text>"#, LEFT + width + 6.0, y + 14),
        ]);
    }
    let even = LEFT + length(1.0);
    lines.extend([
        format!(r#"<path d="M{even:.0} {}V{bottom}" stroke="black" stroke-dasharray="3"/>"#, TOP - 4),
        format!(r#"<text x="{even:.0}" y="{}" text-anchor="middle">LLVM</text>"#, bottom + 14),
        "</svg>\n".to_owned(),
    ]);
    lines.join("\n")
}
