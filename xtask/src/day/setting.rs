//! The home and the project in which the day is spent.

use super::person::PASSPHRASE;
use serde_json::{Value, json};
use std::path::Path;
use testkit::{Run, SUDO, World, tools_dir};

/// Claude Code adds a line here for each dialog that it opens.
pub const DIALOGS: &str = "home/dialogs";

const ZSHRC: &str = include_str!("zshrc");

const PROJECT: [(&str, &str); 9] = [
    (".gitignore", "node_modules\n.claude\n"),
    ("index.html", "<h1>The shop</h1>\n"),
    (
        "package.json",
        r#"{"type": "module", "scripts": {"dev": "vite --host 127.0.0.1", "test": "vitest --watch --globals"}}"#,
    ),
    ("total.js", "export const total = (price, count) => price + count;\n"),
    (
        "total.test.js",
        "import { total } from './total.js';\ntest('total', () => expect(total(3, 4)).toBe(12));\n",
    ),
    (
        "report.py",
        "rows = [('tea', 3), ('cake', '4')]\ntotal = 0\nfor name, price in rows:\n    total += price\n",
    ),
    ("Makefile", "check:\n\t@seq -f 'checked part %g' 40\ninstall:\n\t@echo installed the shop\n"),
    (
        "release.sh",
        "printf 'Release to production? [y/N] '; read -r answer; echo \"released: $answer\"\n",
    ),
    ("NEWS", "Version 1\n"),
];

pub struct Setting {
    pub world: World,
}

impl Setting {
    pub fn new(binaries: &Path) -> Setting {
        let mut world = World::with_binaries(binaries);
        world.set("SHELL", world.which("zsh"));
        let web_tools = tools_dir().join("web/node_modules/.bin");
        world.set("PATH", format!("{}:{}", world.var("PATH").display(), web_tools.display()));
        world.set("npm_config_update_notifier", "false");
        world.write("home/.zshrc", ZSHRC);
        world.script("sudo", SUDO);
        let count = json!({"type": "command", "command": "jq -c . >> ~/dialogs"});
        let settings = json!({
            "permissions": {"defaultMode": "default", "allow": ["Bash(npm test:*)", "Bash(make check)"]},
            "hooks": {"PermissionRequest": [{"hooks": [count]}]},
        });
        world.write("home/.claude/settings.json", settings.to_string());
        let setting = Setting { world };
        setting.make_keys();
        setting.make_project();
        setting
    }

    /// Or Claude Code would start by offering auto mode, which needs a real model.
    pub fn keep_manual_mode(&self) {
        let file = "home/.claude/.claude.json";
        let mut state: Value = serde_json::from_str(&self.world.read(file)).unwrap();
        state["hasSeenAutoDefaultNudge"] = json!(true);
        self.world.write(file, state.to_string());
    }

    /// `~/staging` and `~/production` configure ssh. The key for the second is locked.
    fn make_keys(&self) {
        let world = &self.world;
        world.ssh_config();
        let config = world.read("home/ssh_config");
        world.write("home/staging", &config);
        world.write("home/production", config.replace("/user\n", "/locked\n"));
        world.run(&["cp", "../home/user", "../home/locked"]).ok();
        world.run(&["ssh-keygen", "-p", "-P", "", "-N", PASSPHRASE, "-f", "../home/locked"]).ok();

        world.run(&["mkdir", "-m", "700", "../home/.gnupg"]).ok();
        let pinentry = world.which("pinentry-tty");
        let agent = format!("pinentry-program {}\ns2k-count 65536\n", pinentry.display());
        world.write("home/.gnupg/gpg-agent.conf", agent);
        let mut gpg = world.call(&["gpg", "--batch", "--passphrase", PASSPHRASE]);
        gpg.args(["--quick-generate-key", "Shop <shop@example.test>", "ed25519"]).run().ok();
    }

    fn make_project(&self) {
        let world = &self.world;
        for (name, text) in PROJECT {
            world.write(&format!("project/{name}"), text);
        }
        world.write("home/.gitconfig", "[user]\nname = Shop\nemail = shop@example.test\n");
        world.run(&["sh", "-c", "git init -qb main && git add . && git commit -qm Start"]).ok();
        world.write("project/NEWS", "Version 2\n");
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        self.world.run(&["gpgconf", "--kill", "all"]);
    }
}
