//! Downloads Debian packages through apt, with state of its own, so that it needs no root.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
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
    /// Fetches package lists into `folder`, from the machine's own sources and `release`.
    pub fn update(folder: &Path, release: Option<&str>) -> Result<Self> {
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
        if let Some(release) = release {
            apt.add_release(release)?;
            apt.set("APT::Default-Release", release);
        }
        Ok(apt)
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
            // The C library only works with its own dynamic loader, which is the machine's.
            (name != "libc6").then_some(format!("{name}={}", rest.split(' ').next()?))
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

    /// Adds a release such as bookworm-backports, from the mirror that serves its base release.
    fn add_release(&mut self, release: &str) -> Result<()> {
        if self.mirror_of(release)?.is_some() {
            return Ok(());
        }
        let base = release.split('-').next().unwrap_or(release);
        let mirror = self.mirror_of(base)?.with_context(|| {
            format!("{release} needs Debian {base} among this machine's apt sources")
        })?;
        let own = self.run("apt-config", &["shell", "LIST", "Dir::Etc::sourcelist/f"])?;
        let own = shlex::Shlex::new(own.trim_start_matches("LIST=")).next().unwrap_or_default();
        let own = std::fs::read_to_string(own).unwrap_or_default();
        let list = self.folder.join("sources.list");
        std::fs::write(&list, format!("{own}\ndeb {mirror} {release} main\n"))?;
        self.set("Dir::Etc::sourcelist", &list);
        self.fetch_lists()?;
        ensure!(self.mirror_of(release)?.is_some(), "cannot fetch {release}: {}", self.complaints);
        Ok(())
    }

    fn mirror_of(&self, release: &str) -> Result<Option<String>> {
        let codename = format!("Codename: {release}");
        let query =
            ["indextargets", "--format", "$(ORIGIN)|$(REPO_URI)", &codename, "Component: main"];
        let sources = self.run("apt-get", &query)?;
        let mut sources = sources.lines().filter_map(|line| line.split_once('|'));
        Ok(sources
            .find(|(origin, _)| origin.starts_with("Debian"))
            .map(|(_, uri)| uri.replace(' ', "%20")))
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
