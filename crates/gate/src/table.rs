//! The rules. A call that none of them matches passes.

use crate::rule::Condition::{self, Chooses, NotLast, NotOnly, OnlySettingsBut, With, Without};
use crate::rule::{Need, Rule};
use syntax::options::Options;
use syntax::{AWS_VAULT_OPTIONS, SAML2AWS_OPTIONS, SU_OPTIONS, SUDO_OPTIONS};

const SSH_KEYGEN: &str = "-a -b -C -D -E -F -f -I -M -m -N -n -O -P -R -r -s -t -V -w -Y -Z -z";
/// With one of these, ssh-keygen makes no new key.
const SSH_KEYGEN_OTHER_JOBS: &str = "-y -p -l -F -R -A -B -c -D -e -H -i -K -k -L -M -Q -r -s -Y";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    login("assume", "").when(&[Without("-unset -un -v")]).single_dash(),
    login("assume", "assume").programs("source .").when(&[Without("-unset -un -v")]).single_dash(),
    login("assume", "sso login").programs("granted"),
    undo("assume", "").when(&[With("-unset -un")]).single_dash(),
    undo("assume", "assume").programs("source .").when(&[With("-unset -un")]).single_dash(),
    login("aws", "login, sso login, configure $, configure sso, configure sso-session")
        .values("--profile --region --output --sso-session --endpoint-url --query --color \
                 --ca-bundle --cli-read-timeout --cli-connect-timeout --cli-binary-format \
                 --cli-error-format --redirect-port")
        .when(&[NotLast("help")]),
    login("aws-vault", "add, login").options(AWS_VAULT_OPTIONS).when(&[Without("--env")]),
    login("aws-vault-exec", "exec, export, rotate").programs("aws-vault")
        .options(AWS_VAULT_OPTIONS).when(&[Without("-t --mfa-token")]),
    login("az", "login")
        .values("-u -p -t -o --username --password --tenant --certificate --federated-token \
                 --output --query --scope --subscription")
        .when(&[Without("-i --identity -p --password --certificate --federated-token")]),
    login("docker", "login")
        .values("-c -H -l -u -p --config --context --host --log-level --tlscacert --tlscert \
                 --tlskey --username --password")
        .when(&[Without("-p --password --password-stdin")]),
    login("doctl", "auth init, auth login")
        .values("-t -c -o -u --access-token --context --config --output --api-url")
        .when(&[Without("-t --access-token")]),
    login("firebase", "login, login:ci, login:add").values("-P -c --project --account --config"),
    login("fly", "auth login").programs("fly flyctl")
        .values("-t -a -c --access-token --app --config"),
    login("gcloud", "init, auth login, auth application-default login, \
                     alpha init, alpha auth login, alpha auth application-default login, \
                     beta init, beta auth login, beta auth application-default login")
        .values("--project --account --configuration --verbosity --format --billing-project \
                 --impersonate-service-account --cred-file")
        .when(&[Without("--cred-file")]),
    login("gh", "auth login, auth refresh")
        .values("-h -p -s -r --hostname --git-protocol --scopes --remove-scopes")
        .when(&[Without("--with-token")]),
    login("glab", "auth login")
        .values("-h -t -j -a -p -g --hostname --token --job-token --api-host --api-protocol \
                 --git-protocol")
        .when(&[Without("--stdin -t --token -j --job-token")]),
    login("heroku", "login, auth:login"),
    login("hf", "login, auth login").programs("hf huggingface-cli").values("--token")
        .when(&[Without("--token")]),
    login("netlify", "login").programs("netlify ntl").values("--auth")
        .when(&[Without("--request --check")]),
    login("npm", "login, adduser, add-user")
        .values("-w --registry --prefix --filter --scope --auth-type --userconfig --loglevel \
                 --workspace --otp --cache --location --tag --globalconfig --proxy --https-proxy \
                 --cafile"),
    login("op", "signin, account add").values("--account --config --session --format"),
    login("pnpm", "login, adduser").values("-C -F --registry --prefix --filter --scope --dir"),
    login("saml2aws", "login, configure, console, list-roles").options(SAML2AWS_OPTIONS)
        .when(&[Without("--skip-prompt")]),
    login("terraform", "login").single_dash(),
    login("vault", "login")
        .values("-method -path -address -namespace -ns -format -field -ca-cert -ca-path \
                 -client-cert -client-key -tls-server-name -mfa -wrap-ttl -header")
        .when(&[
            Chooses("-method", "token oidc userpass ldap okta radius"),
            OnlySettingsBut("password token jwt secret_id"),
        ])
        .single_dash(),
    login("vercel", "login")
        .values("-S -t -A -Q --scope --token --cwd --local-config --global-config"),
    login("wrangler", "login").values("-c -e --config --env --cwd"),
    login("yarn", "login, npm login").values("--cwd --registry"),

    secret("gpg").programs("gpg gpg2").values("-u -r -o --homedir --passphrase").when(&[
        With("--gen-key --generate-key --full-gen-key --full-generate-key --quick-gen-key \
              --quick-generate-key"),
        Without("--batch"),
    ]),
    secret("mysql")
        .values("-D -e -h -P -S -u -p? --database --execute --host --port --socket --user")
        .when(&[With("-p --password"), Without("-V -? -I")]),
    secret("passwd").values("-n -x -w -i -r -R").when(&[Without(
        "-S -l -u -d -e -n -x -w -i --status --lock --unlock --delete --expire --stdin --mindays \
         --maxdays --warndays --inactive",
    )]),
    secret("psql")
        .values("-c -d -f -F -h -L -o -p -P -R -T -U -v --command --dbname --file --host --port \
                 --username --output --set --variable --pset --field-separator")
        .when(&[With("-W --password"), Without("-V -?")]),
    secret("ssh-copy-id").values("-p -o -F -t").when(&[Without("-?")]),
    // For a new key, ssh-keygen takes the passphrase from `-P` as well.
    secret("ssh-keygen").values(SSH_KEYGEN)
        .when(&[Without(SSH_KEYGEN_OTHER_JOBS), Without("-N -P -?")]),
    secret("ssh-keygen").values(SSH_KEYGEN).when(&[With("-p"), Without("-N -l -F -R")]),
    secret("ssh-keygen").values(SSH_KEYGEN).when(&[With("-y"), Without("-P -l -F -R")]),

    rule(Need::Su, "su", "").options(SU_OPTIONS).when(&[Without("-V")]),
    rule(Need::Sudo, "sudo", "").options(SUDO_OPTIONS).programs("sudo sudoedit").when(&[
        Without("-n -S -A --non-interactive --stdin --askpass"),
        NotOnly("-k -K -V --reset-timestamp --remove-timestamp"),
    ]),

    shell("asdf", "shell, install"),
    shell("conda", "activate").programs("conda mamba micromamba"),
    undo("conda", "deactivate").programs("conda mamba micromamba"),
    // A virtualenv's script has the same name, but takes no environment.
    shell("conda", "activate *, */bin/activate *").programs("source ."),
    undo("conda", "deactivate").programs("source ."),
    shell("direnv", "exec, allow, permit, grant"),
    undo("direnv", "deny, block, revoke, disallow, reload"),
    shell("mise", "use, u, install, i, run, r").values("-C -E -j --cd --env --jobs"),
    undo("mise", "unuse, deactivate").values("-C -E --cd --env"),
    shell("nvm", "use, install, i"),
    undo("nvm", "deactivate, unload"),
    shell("pyenv", "shell, install"),
    shell("rbenv", "shell"),
    rule(Need::Activation, "venv", "activate, */activate, activate.sh, */activate.sh, \
                                    */activate.bash, */activate.zsh, */activate-hermit")
        .programs("source ."),
    // It prints the `source` line, for `eval`.
    rule(Need::Activation, "venv", "env activate").programs("poetry"),
    undo("venv", "").programs("deactivate"),
];

/// A rule for the program of the same name.
const fn rule(need: Need, name: &'static str, verbs: &'static str) -> Rule {
    Rule { name, need, programs: name, verbs, options: Options::with_value(""), conditions: &[] }
}

const fn login(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Login, name, verbs)
}

const fn secret(name: &'static str) -> Rule {
    rule(Need::Secret, name, "")
}

const fn shell(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Shell, name, verbs)
}

const fn undo(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Undo, name, verbs)
}

impl Rule {
    const fn options(self, options: Options) -> Rule {
        Rule { options, ..self }
    }

    const fn programs(self, programs: &'static str) -> Rule {
        Rule { programs, ..self }
    }

    const fn values(self, with_value: &'static str) -> Rule {
        Rule { options: Options { with_value, ..self.options }, ..self }
    }

    const fn single_dash(self) -> Rule {
        Rule { options: Options { single_dash: true, ..self.options }, ..self }
    }

    const fn when(self, conditions: &'static [Condition]) -> Rule {
        Rule { conditions, ..self }
    }
}
