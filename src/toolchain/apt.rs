//! Downloads Debian packages through apt, with state of its own, so that it needs no root.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// The machine's hooks act on the machine: they empty its package cache and notify its daemons.
const CONFIGURATION: &str = r#"
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear APT::Install::Pre-Invoke;
#clear APT::Install::Post-Invoke-Success;
#clear DPkg::Pre-Invoke;
#clear DPkg::Pre-Install-Pkgs;
#clear DPkg::Post-Invoke;
#clear AptCli::Hooks;
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::IndexTargets::deb::CNF::DefaultEnabled "false";
Acquire::Languages "none";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
Debug::NoLocking "true";
Dir::State::lists "lists";
Dir::Cache::archives "archives";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
Dir::Log::Planner "";
"#;

pub const PROGRAMS: [&str; 4] = ["apt-get", "apt-cache", "apt-config", "dpkg-deb"];

pub struct Apt {
    folder: PathBuf,
    options: Vec<OsString>,
    /// What the update said. One unreachable source is no reason to stop, but may explain why a
    /// package is not found.
    pub complaints: String,
}

impl Apt {
    /// Fetches package lists into `folder`, from the machine's own sources.
    pub fn update(folder: &Path) -> Result<Self> {
        for partial in ["lists/partial", "archives/partial"] {
            std::fs::create_dir_all(folder.join(partial))?;
        }
        std::fs::write(folder.join("apt.conf"), CONFIGURATION)?;
        let options = vec!["-q".into(), "-c".into(), folder.join("apt.conf").into()];
        let mut apt = Self { folder: folder.into(), options, complaints: String::new() };
        apt.set("Dir::State", folder);
        apt.set("Dir::Cache", folder);
        apt.set("Dir::Log", folder);
        // With nothing installed in apt's eyes, nothing on the machine can conflict, and a prefix
        // holds every part that its programs look for next to themselves.
        std::fs::write(folder.join("status"), "")?;
        apt.set("Dir::State::status", folder.join("status"));
        apt.fetch_lists()?;
        Ok(apt)
    }

    /// Takes packages from this release alone, unless no source is a mirror of Debian. apt checks
    /// its signature against the machine's keys, as for any source.
    pub fn switch_to(&mut self, release: &str) -> Result<bool> {
        let Some(mirror) = self.mirror(&[])? else { return Ok(false) };
        // bookworm-backports builds on bookworm.
        let releases = release.split('-').take(1).chain([release]).dedup();
        let (list, nowhere) = (self.folder.join("sources.list"), self.folder.join("nowhere"));
        std::fs::write(&list, releases.map(|it| format!("deb {mirror} {it} main\n")).join(""))?;
        std::fs::create_dir(&nowhere)?;
        self.set("Dir::Etc::sourcelist", &list);
        self.set("Dir::Etc::sourceparts", &nowhere);
        self.set("Dir::Etc::preferences", nowhere.join("preferences"));
        self.set("Dir::Etc::preferencesparts", &nowhere);
        self.set("APT::Default-Release", "");
        self.fetch_lists()?;
        let is_fetched = self.mirror(&[&format!("Codename: {release}")])?.is_some();
        ensure!(is_fetched, "cannot fetch {release} from {mirror}: {}", self.complaints);
        self.set("APT::Default-Release", release);
        Ok(true)
    }

    /// The names of the packages that the sources offer.
    pub fn offered(&self) -> Result<FxHashSet<String>> {
        Ok(self.run("apt-cache", &["pkgnames"])?.lines().map(Into::into).collect())
    }

    /// The packages and all their dependencies, each as NAME=VERSION.
    pub fn closure(&self, packages: &[String]) -> Result<Vec<String>> {
        let plan = self.run("apt-get", &arguments(&["install", "--simulate", "--"], packages))?;
        let versioned = |line: &str| {
            let (name, rest) = line.strip_prefix("Inst ")?.split_once(" (")?;
            Some(format!("{name}={}", rest.split(' ').next()?))
        };
        Ok(plan.lines().filter_map(versioned).collect())
    }

    /// Returns the archives.
    pub fn download(&self, packages: &[String]) -> Result<Vec<PathBuf>> {
        self.run("apt-get", &arguments(&["download", "--"], packages))?;
        let mut archives = Vec::new();
        for entry in self.folder.read_dir()? {
            archives.push(entry?.path());
        }
        archives.retain(|path| path.extension().is_some_and(|extension| extension == "deb"));
        Ok(archives)
    }

    fn fetch_lists(&mut self) -> Result<()> {
        let output = self.command("apt-get", &["update"]).run()?;
        self.complaints = String::from_utf8_lossy(&output.stderr).trim().into();
        Ok(())
    }

    /// The first source of Debian's whose lists have these fields.
    fn mirror(&self, fields: &[&str]) -> Result<Option<String>> {
        let query =
            ["indextargets", "--format", "$(ORIGIN)/$(LABEL)|$(REPO_URI)", "Component: main"];
        let sources = self.run("apt-get", &[&query, fields].concat())?;
        let mut sources = sources.lines().filter_map(|line| line.split_once('|'));
        // Security updates have an archive of their own.
        let found = sources.find(|(who, _)| who.starts_with("Debian") && !who.contains("Security"));
        Ok(found.map(|(_, uri)| uri.replace(' ', "%20")))
    }

    fn set(&mut self, option: &str, value: impl AsRef<OsStr>) {
        let mut setting = OsString::from(format!("{option}="));
        setting.push(value);
        self.options.extend(["-o".into(), setting]);
    }

    fn command(&self, program: &str, args: &[&str]) -> duct::Expression {
        let args = self.options.iter().cloned().chain(args.iter().map(OsString::from));
        let command = duct::cmd(program, args).dir(&self.folder).env("LC_ALL", "C");
        command.stdin_null().stdout_capture().stderr_capture().unchecked()
    }

    fn run(&self, program: &str, args: &[&str]) -> Result<String> {
        let output = self.command(program, args).run()?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        ensure!(output.status.success(), "{program} {} failed:\n{}", args[0], stderr.trim());
        Ok(stdout.into_owned())
    }
}

fn arguments<'a>(command: &[&'a str], packages: &'a [String]) -> Vec<&'a str> {
    command.iter().copied().chain(packages.iter().map(String::as_str)).collect()
}
