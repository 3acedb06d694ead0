//! Debian's Chromium, which the tests install as they do a compiler.

use std::path::Path;
use std::process::Command;

use stencilcheck::test_tools::program;

use crate::common::{Folder, Outcome};

const BROWSER: &str = "chromium-headless-shell";

/// Runs a script in a page on a narrow screen, and gives what it returns.
pub fn browse(folder: &Folder, page: &str, settings: &str, script: &str) -> String {
    let reader = include_str!("fixtures/reader.js");
    let script = format!("<script>(() => {{ {script}{reader} }})()</script></body>");
    folder.write(page, folder.read(page).replace("</body>", &script));
    let address = format!("file://{}#{settings}", folder.path(page).display());
    let options = ["--window-size=390,800", "--timeout=60000", "--dump-dom"];
    let shown = Outcome::of(browser(folder).args(options).arg(address));
    let title = shown.text.split_once("<title>").expect(&shown.text).1;
    let title = title.split_once("</title>").unwrap().0;
    title.strip_prefix("all is well:").expect(title).trim().into()
}

/// The packages expect to lie in /usr, so the browser is told where its parts and its fonts are.
fn browser(folder: &Folder) -> Command {
    let launcher = Path::new(program(BROWSER, BROWSER).get_program()).canonicalize().unwrap();
    let root = launcher.ancestors().nth(3).unwrap().display();
    let system = format!("{}-linux-gnu", std::env::consts::ARCH);
    let libraries =
        format!("{root}/usr/lib/{system}:{root}/usr/lib/{system}/pulseaudio:{root}/lib/{system}");
    let fonts = format!("<dir>{root}/usr/share/fonts</dir><cachedir prefix='xdg'/>");
    folder.write("fonts.conf", format!("<fontconfig>{fonts}</fontconfig>"));
    let mut browser = Command::new(format!("{root}/usr/lib/chromium/{BROWSER}"));
    browser.env("LD_LIBRARY_PATH", libraries).env("FONTCONFIG_FILE", folder.path("fonts.conf"));
    browser.env("HOME", folder.path("home")).arg("--disable-background-networking");
    // Its sandbox refuses root, and needs a set-uid helper that only root could install. The page
    // is our own.
    browser.arg("--no-sandbox");
    browser
}
