//! Installing with the real apt, from a repository that each test makes on disk.

use std::fmt::Write;
use std::path::Path;

use super::sandbox::{
    catalog, here, hide_the_machine, isolated, script, set_variable, toolset, write,
};
use crate::testing::assert_mentions;
use crate::toolchain::install::{Installer, is_at_home};
use crate::toolchain::{Missing, Program, Tools, loader};

/// Stages a package whose program prints `says`.
fn package(release: &str, name: &str, depends: &str, says: &str) {
    let version = if release == "test" { 1 } else { 2 };
    let root = format!("staged/{release}/{name}");
    let depends = if depends.is_empty() { String::new() } else { format!("Depends: {depends}\n") };
    let control = format!("Package: {name}\nVersion: {version}\nArchitecture: all\n{depends}");
    write(format!("{root}/DEBIAN/control"), &control);
    script(format!("{root}/usr/bin/{name}"), &format!("echo {says}"));
}

/// Builds the staged packages into a repository. Only the release `test` is among apt's sources.
fn publish() {
    let architecture = duct::cmd!("dpkg", "--print-architecture").read().unwrap();
    let checksum = |path: &Path| duct::cmd!("sha256sum", path).read().unwrap()[..64].to_owned();
    for release in std::fs::read_dir("staged").unwrap().map(Result::unwrap) {
        let name = release.file_name().into_string().unwrap();
        let folder = here(&format!("mirror/dists/{name}"));
        std::fs::create_dir_all(&folder).unwrap();
        let mut index = String::new();
        for staged in release.path().read_dir().unwrap().map(Result::unwrap) {
            let file = format!("dists/{name}/{}.deb", staged.file_name().display());
            let archive = here("mirror").join(&file);
            let build =
                duct::cmd!("dpkg-deb", "--nocheck", "-Znone", "-b", staged.path(), &archive);
            build.stderr_to_stdout().read().unwrap();
            index += &std::fs::read_to_string(staged.path().join("DEBIAN/control")).unwrap();
            let (size, hash) = (archive.metadata().unwrap().len(), checksum(&archive));
            writeln!(index, "Filename: {file}\nSize: {size}\nSHA256: {hash}\n").unwrap();
        }
        let list = format!("main/binary-{architecture}/Packages");
        write(folder.join(&list), &index);
        let hash = checksum(&folder.join(&list));
        let header = format!("Origin: Debian\nCodename: {name}\nComponents: main\nSHA256:");
        write(folder.join("Release"), &format!("{header}\n {hash} {} {list}\n", index.len()));
    }
    let uri = here("mirror").display().to_string().replace(' ', "%20");
    write("sources.list", &format!("deb file:{uri} test main\n"));
    // The repository is unsigned. The hook stands for those that act on the machine.
    let settings = std::fs::read_to_string("apt.conf").unwrap()
        + "Acquire::AllowInsecureRepositories true; APT::Get::AllowUnauthenticated true;\n"
        + &format!("APT::Update::Post-Invoke {{ \"touch '{}'\"; }};\n", here("hooked").display());
    std::fs::create_dir_all("log").unwrap();
    write("apt.conf", &format!("{settings}Dir::Log {:?};\n", here("log")));
}

fn install(name: &str) -> anyhow::Result<Program> {
    Tools::new(true).program(name, name)
}

fn on_the_shelf() -> Vec<String> {
    let entries = std::fs::read_dir("cache/tools/default").unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn installs_with_dependencies_and_only_when_asked() {
    isolated(|| {
        package("test", "mock-cc", "mock-as, libc6", "cc calls $(mock-link)");
        package("test", "mock-as", "", "as");
        package("test", "libc6", "", "");
        std::os::unix::fs::symlink("/usr/bin/mock-as", "staged/test/mock-cc/usr/bin/mock-link")
            .unwrap();
        publish();
        let refusal = Tools::new(false).program("mock-cc", "mock-cc").unwrap_err();
        assert_mentions(refusal, &["mock-cc", "--install", "STENCILCHECK_INSTALL=1"]);
        assert!(!here("cache").exists());

        let program = install("mock-cc").unwrap();
        assert_eq!(program.version().unwrap(), "cc calls as");
        assert!(!program.path.with_file_name("libc6").exists());
        assert!(!here("hooked").exists());
        assert_eq!(here("log").read_dir().unwrap().count(), 0, "apt wrote to the machine's log");

        script("bin/apt-get", "exit 1");
        assert_eq!(install("mock-cc").unwrap().path, program.path, "a warm look-up runs no apt");
        script("bin/mock-cc", "");
        assert_eq!(install("mock-cc").unwrap().path, here("bin/mock-cc"), "PATH wins");
    });
}

#[test]
fn concurrent_and_later_installs_leave_earlier_ones_alone() {
    isolated(|| {
        package("test", "mock-cc", "", "cc");
        package("test", "mock-ld", "mock-cc", "ld");
        publish();
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| assert_eq!(install("mock-cc").unwrap().version().unwrap(), "cc"));
            }
        });
        assert_eq!(on_the_shelf(), ["1", "lock"]);
        assert_eq!(install("mock-ld").unwrap().version().unwrap(), "ld");
        assert!(install("mock-cc").unwrap().path.starts_with(here("cache/tools/default/1")));
    });
}

#[test]
fn broken_install_leaves_nothing_that_counts() {
    isolated(|| {
        package("test", "mock-cc", "", "cc");
        publish();
        let real = which::which("dpkg-deb").unwrap();
        script("bin/dpkg-deb", &format!("{real:?} \"$@\"; echo No space left; exit 2"));
        assert_mentions(
            install("mock-cc").unwrap_err(),
            &["cannot install mock-cc", "No space left"],
        );
        std::fs::remove_file("bin/dpkg-deb").unwrap();

        // What a killed install leaves behind.
        script("cache/tools/default/staging-killed/prefix/usr/bin/mock-cc", "echo half");
        assert!(Tools::new(false).program("mock-cc", "mock-cc").is_err());
        assert_eq!(install("mock-cc").unwrap().version().unwrap(), "cc");
        assert_eq!(on_the_shelf(), ["1", "lock"]);
    });
}

#[test]
fn named_emulator_comes_from_its_release_and_not_from_path() {
    isolated(|| {
        package("test", "qemu-user", "", "");
        package("test-backports", "qemu-user", "", "");
        script("staged/test-backports/qemu-user/usr/bin/qemu-x86_64", "echo backported");
        publish();
        let mut catalog = catalog("emulators: {newer: {release: test-backports}}").unwrap();
        catalog.use_emulator("newer").unwrap();
        let missing = toolset(&catalog, "x86_64", "mine=real-gcc", false).err().unwrap();
        assert_mentions(missing, &["qemu-x86_64 from test-backports"]);
        let found = toolset(&catalog, "x86_64", "mine=real-gcc", true).unwrap();
        assert_eq!(found.emulator.version().unwrap(), "backported");
    });
}

#[test]
fn an_emulator_that_loads_no_plugins_gives_way_to_one_that_does() {
    isolated(|| {
        for release in ["test", "older"] {
            package(release, "mock-qemu", "", "loads plugins");
        }
        publish();
        let refusal = r#"[ "$1" = -plugin ] && { echo "unknown option 'plugin'"; exit 1; }"#;
        script("static/mock-qemu", &format!("{refusal}\necho static"));
        let path = format!("{}:{}", here("static").display(), std::env::var("PATH").unwrap());
        set_variable("PATH", path);
        let runner = "{like: user, program: mock-qemu, package: mock-qemu, plugins_from: older}";
        let catalog = catalog(&format!("targets: {{mine: {{like: x86_64, runner: {runner}}}}}"));
        let catalog = catalog.unwrap();
        let emulator =
            |install| toolset(&catalog, "mine", "mine=real-gcc", install).unwrap().emulator;
        assert_eq!(emulator(false).version().unwrap(), "static");
        assert!(emulator(true).loads_plugins().unwrap());
        assert_eq!(emulator(false).version().unwrap(), "loads plugins");
    });
}

#[test]
fn what_cannot_be_installed_is_named() {
    isolated(|| {
        package("test", "mock-cc", "", "cc");
        publish();
        assert_mentions(install("mock-unknown").unwrap_err(), &["mock-unknown", "apt could not"]);

        hide_the_machine();
        let catalog = catalog("").unwrap();
        let missing = ["armv6", "armv7", "mips"]
            .map(|target| toolset(&catalog, target, "clang", true).err().unwrap());
        let programs = "clang-19, arm-none-eabi-gcc, qemu-arm, mips-linux-gnu-gcc, qemu-mips:";
        // Other releases of Debian take qemu-user from that one.
        let message = Missing::among::<()>(&missing.map(Err)).unwrap().to_string();
        assert_mentions(message.replace(" from bookworm", ""), &[programs, "needs apt"]);
    });
}

#[test]
fn compiler_of_another_release_runs_with_its_own_loader() {
    isolated(|| {
        package("test", "mock-cc", "", "from the machine's release");
        package("next", "mock-cc", "libc6", "");
        package("next", "libc6", "", "");
        let loader = loader::of(Path::new("/bin/sh")).unwrap();
        let own = format!("staged/next/libc6/usr{}", loader.display());
        write(&own, "");
        std::fs::remove_file(&own).and_then(|()| std::fs::copy(&loader, &own)).unwrap();
        std::fs::copy("/bin/cat", "staged/next/mock-cc/usr/bin/mock-cc").unwrap();
        publish();
        let entry = "{like: gcc, program: mock-cc, package: mock-cc, release: next}";
        let catalog = catalog(&format!("toolchains: {{next: {entry}}}")).unwrap();
        let found = |install| toolset(&catalog, "x86_64", "next", install);
        assert_mentions(found(false).err().unwrap(), &["mock-cc from next", "--install"]);

        let mut cat = found(true).unwrap().compiler.program.command();
        let mapped =
            String::from_utf8(cat.arg("/proc/self/maps").output().unwrap().stdout).unwrap();
        assert_mentions(mapped, &[&format!("tools/next/1/usr{}", loader.display())]);

        std::fs::rename("cache", "moved").unwrap();
        set_variable("STENCILCHECK_CACHE", here("moved"));
        assert!(found(false).is_err(), "its loader is gone");
        assert!(found(true).unwrap().compiler.program.version().is_ok());
    });
}

#[test]
fn another_release_must_be_signed() {
    isolated(|| {
        package("test", "mock-cc", "", "");
        package("next", "mock-cc", "", "");
        publish();
        let sources = std::fs::read_to_string("sources.list").unwrap();
        write("sources.list", &sources.replace("deb ", "deb [trusted=yes] "));
        write(
            "apt.conf",
            &std::fs::read_to_string("apt.conf").unwrap().replace(" true;", " false;"),
        );
        let installer = Installer::lock(Some("next")).unwrap();
        assert_mentions(installer.install(&["mock-cc".into()], &[]).unwrap_err(), &["not signed"]);
    });
}

#[test]
fn a_versioned_name_means_the_same_on_every_host() {
    let (debian, ubuntu) = ("ID=debian\nVERSION_CODENAME=trixie", "ID=ubuntu\nID_LIKE=debian");
    assert!(is_at_home(debian, "trixie", "gcc-arm-none-eabi"));
    assert!(!is_at_home(debian, "bookworm", "clang-16"));
    assert!(is_at_home(ubuntu, "bookworm", "gcc-11-aarch64-linux-gnu"));
    assert!(!is_at_home(ubuntu, "trixie", "gcc-arm-none-eabi"));
}
