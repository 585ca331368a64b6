//! Programs that run another command on this machine, as a table, and where that command starts.

use crate::options::{Argument, Options, listed};
use crate::word::Word;

/// What a call runs in its turn.
pub enum Inner<'a> {
    /// The arguments from `start` on, of which the first names `program`.
    Command {
        start: usize,
        program: &'a str,
    },
    Script(&'a str),
}

/// Each list is words separated by spaces.
struct Wrapper {
    programs: &'static str,
    /// The subcommand that does the wrapping.
    verbs: &'static str,
    options: Options,
    /// With one of these options it runs nothing.
    inert: &'static str,
    /// The options whose value is a script.
    scripts: &'static str,
    start: Start,
}

/// Which operand after the verbs is the command.
#[derive(Clone, Copy)]
enum Start {
    After(usize),
    AfterAssignments,
    AfterDashes,
    /// The one after one of these options.
    AfterFlag(&'static str),
    /// The first, if it follows `-m` and names a known Python module.
    Module,
    /// The first, which names an npm package.
    Package,
    /// The first, if it is one of these; any other is a subcommand or a package's script.
    OneOf(&'static str),
    Never,
}

pub const SUDO_OPTIONS: Options = Options {
    lead: true,
    ..Options::with_value(
        "-C -D -g -h -p -R -r -T -t -U -u --close-from --chdir --group --host --prompt --chroot \
     --role --command-timeout --type --other-user --user",
    )
};
pub const DOAS_OPTIONS: Options = Options { lead: true, ..Options::with_value("-a -C -u") };
pub const PKEXEC_OPTIONS: Options = Options { lead: true, ..Options::with_value("-u --user") };
pub const RUN0_OPTIONS: Options = Options {
    lead: true,
    ..Options::with_value(
        "-u -g -D --user --group --chdir --unit --property --description --slice --nice --setenv \
         --background --machine",
    )
};
pub const SU_OPTIONS: Options = Options::with_value(
    "-c -g -G -s -w --command --session-command --group --supp-group --shell \
     --whitelist-environment",
);

pub const AWS_VAULT_OPTIONS: Options = Options::with_value(
    "-d -t --duration --mfa-token --region --backend --prompt --keychain --file-dir --pass-dir \
     --pass-cmd --pass-prefix --secret-service-collection --format --path",
);
pub const SAML2AWS_OPTIONS: Options = Options::with_value(
    "-a -p -r --idp-account --profile --region --config --idp-provider --mfa --url --username \
     --password --mfa-token --role --aws-urn --session-duration --prompter --exec-profile",
);

const NPM: &str = "-p -c -w --package --call --workspace --registry --prefix --cache";
const PNPM: &str = "-C -F --dir --filter --package --registry";
const UV: &str = "-p -w --python --with --from --project --directory --package --extra --group \
                  --env-file --spec";
const NODE_TOOLS: Start =
    Start::OneOf("vercel wrangler netlify firebase heroku supabase eas expo turbo");

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    wraps("builtin nohup setsid noglob nocorrect unbuffer chronic busybox corepack", ""),
    wraps("proxychains proxychains4 torsocks", "-f"),
    wraps("rlwrap", "-a? -p? -C -f -H -s -S"),
    wraps("arch", "-arch -d -e").single_dash(),
    wraps("xvfb-run", "-e -f -n -p -s -w"),
    wraps("strace ltrace", "-a -b -e -E -I -o -O -p -P -s -S -u -X"),
    wraps("taskset chrt", "").inert("-p --pid").start(Start::After(1)),
    wraps("command", "").inert("-v -V"),
    wraps("exec", "-a"),
    wraps("env", "-u -C -S -P -a --unset --chdir --split-string --argv0")
        .scripts("-S --split-string").start(Start::AfterAssignments),
    wraps("time gtime", "-f -o --format --output"),
    wraps("timeout gtimeout", "-k -s --kill-after --signal").start(Start::After(1)),
    wraps("nice", "-n --adjustment"),
    wraps("ionice", "-c -n --class --classdata").inert("-p -P -u"),
    wraps("stdbuf", "-i -o -e --input --output --error"),
    wraps("caffeinate", "-t -w"),
    wraps("flock", "-w -E -c --timeout --wait --conflict-exit-code --command")
        .scripts("-c --command").start(Start::After(1)),
    wraps("xargs gxargs", "-I -J -n -P -L -d -a -E -s -i? -l? -e? --max-args --max-procs \
                           --delimiter --arg-file --max-chars"),
    Wrapper { options: SUDO_OPTIONS, ..wraps("sudo", "") }
        .inert("-e -l -v -V -K --edit --list --validate").start(Start::AfterAssignments),
    Wrapper { options: DOAS_OPTIONS, ..wraps("doas", "") }.inert("-C -L"),
    Wrapper { options: PKEXEC_OPTIONS, ..wraps("pkexec", "") },
    Wrapper { options: RUN0_OPTIONS, ..wraps("run0", "") },
    Wrapper { options: SU_OPTIONS, ..wraps("su", "") }
        .scripts("-c --command --session-command").start(Start::Never),
    wraps("script", "-c --command").scripts("-c --command").start(Start::After(1)),

    wraps("npx pnpx bunx", NPM).scripts("-c --call").start(Start::Package),
    wraps("npm", NPM).verbs("exec").scripts("-c --call").start(Start::Package),
    wraps("npm bun", NPM).verbs("x").scripts("-c --call").start(Start::Package),
    wraps("pnpm", PNPM).verbs("dlx").start(Start::Package),
    wraps("pnpm", PNPM).verbs("exec"),
    wraps("pnpm", PNPM).start(NODE_TOOLS),
    wraps("yarn", "-p --package --cwd").verbs("dlx").start(Start::Package),
    wraps("yarn", "--cwd").verbs("exec"),
    wraps("yarn", "--cwd").start(NODE_TOOLS),
    wraps("uvx", UV),
    wraps("uv pipx poetry pipenv", UV).verbs("run"),
    wraps("uv", UV).verbs("tool run"),
    wraps("conda mamba micromamba", "-n -p --name --prefix --cwd").verbs("run"),
    wraps("asdf pyenv rbenv bundle", "").verbs("exec"),
    wraps("direnv nvm", "").verbs("exec").start(Start::After(1)),
    wraps("mise", "-C -c --cd --command").verbs("exec").scripts("-c --command")
        .start(Start::AfterDashes),
    wraps("mise", "-C -c --cd --command").verbs("x").scripts("-c --command")
        .start(Start::AfterDashes),
    wraps("nix-shell", "-A -I --run --command").scripts("--run --command").start(Start::Never),
    wraps("nix", "").start(Start::AfterFlag("-c --command")),
    wraps("devbox pixi", "-c -e --config --env --environment").verbs("run"),
    wraps("python python3", "").start(Start::Module),

    wraps("dotenv dotenvx doppler infisical", "").start(Start::AfterDashes),
    wraps("op", "--account --config --session --env-file").verbs("run"),
    wraps("op", "--account --config --session").verbs("plugin run"),
    Wrapper { options: AWS_VAULT_OPTIONS, ..wraps("aws-vault", "") }.verbs("exec").start(Start::After(1)),
    Wrapper { options: SAML2AWS_OPTIONS, ..wraps("saml2aws", "") }.verbs("exec"),
];

pub fn inner<'a>(program: &str, arguments: &'a [Word]) -> Option<Inner<'a>> {
    let named = |wrapper: &&Wrapper| {
        wrapper.programs.contains(program) && listed(wrapper.programs, program)
    };
    WRAPPERS.iter().filter(named).find_map(|wrapper| wrapper.inner(arguments))
}

const fn wraps(programs: &'static str, with_value: &'static str) -> Wrapper {
    let options = Options::with_value(with_value);
    Wrapper { programs, verbs: "", options, inert: "", scripts: "", start: Start::After(0) }
}

impl Wrapper {
    const fn verbs(self, verbs: &'static str) -> Wrapper {
        Wrapper { verbs, ..self }
    }

    const fn single_dash(self) -> Wrapper {
        Wrapper { options: Options { single_dash: true, ..self.options }, ..self }
    }

    const fn inert(self, inert: &'static str) -> Wrapper {
        Wrapper { inert, ..self }
    }

    const fn scripts(self, scripts: &'static str) -> Wrapper {
        Wrapper { scripts, ..self }
    }

    const fn start(self, start: Start) -> Wrapper {
        Wrapper { start, ..self }
    }

    fn inner<'a>(&self, words: &'a [Word]) -> Option<Inner<'a>> {
        let mut verbs = self.verbs.split_ascii_whitespace().peekable();
        let mut arguments = self.options.read(words);
        let mut skipped = 0;
        let follows = |index: usize, flags| index > 0 && listed(flags, &words[index - 1].text);
        loop {
            match arguments.next()? {
                Argument::Flag { name, value } => {
                    if listed("--help --version", &name) || listed(self.inert, &name) {
                        return None;
                    } else if verbs.peek().is_none() && listed(self.scripts, &name) {
                        return value.map(Inner::Script);
                    }
                }
                Argument::Operand { text, .. } if verbs.peek().is_some() => {
                    verbs.next_if_eq(&text)?;
                }
                Argument::Operand { index, text } => {
                    let program = match self.start {
                        Start::After(count) => Some(text).filter(|_| skipped == count),
                        Start::AfterAssignments => {
                            Some(text).filter(|&text| text != "-" && !text.contains('='))
                        }
                        Start::AfterDashes => Some(text).filter(|_| arguments.ended()),
                        Start::AfterFlag(flags) => Some(text).filter(|_| follows(index, flags)),
                        Start::Module if follows(index, "-m") => Some(program_of_module(text)?),
                        Start::Package => Some(program_of_package(text)?),
                        Start::OneOf(programs) if listed(programs, text) => Some(text),
                        Start::OneOf(_) | Start::Module => return None,
                        Start::Never => None,
                    };
                    if let Some(program) = program {
                        return Some(Inner::Command { start: index, program });
                    }
                    skipped += 1;
                }
            }
        }
    }
}

/// Nothing for a scoped package, whose name says nothing of its program.
fn program_of_package(package: &str) -> Option<&str> {
    match package.split('@').next()? {
        "" => None,
        "firebase-tools" => Some("firebase"),
        "eas-cli" => Some("eas"),
        "netlify-cli" => Some("netlify"),
        name => Some(name),
    }
}

fn program_of_module(module: &str) -> Option<&'static str> {
    match module {
        "awscli" => Some("aws"),
        "azure.cli" => Some("az"),
        "huggingface_hub.commands.huggingface_cli" | "huggingface_hub.cli.hf" => Some("hf"),
        _ => None,
    }
}
