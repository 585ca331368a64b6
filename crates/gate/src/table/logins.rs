//! Programs that have a person log in to a service.

use super::builder::{login, undo};
use crate::rule::Condition::{
    self, Chooses, Lacks, NotLast, OnlySettingsBut, Undecided, Unset, With, Without,
};
use crate::rule::Rule;
use syntax::{AWS_VAULT_OPTIONS, SAML2AWS_OPTIONS};

/// The clients of container registries share docker's options.
const REGISTRY: &str = "-u -p --username --password --authfile --cert-dir --connection --url \
                        --namespace --log-level --registry-config";
const NO_PASSWORD: &[Condition] = &[Without(
    "-p --password --password-stdin --secret --get-login --identity-token --identity-token-stdin",
)];
const AWS: &str = "--profile --region --output --sso-session --endpoint-url --query --color \
                   --ca-bundle --cli-read-timeout --cli-connect-timeout --cli-binary-format \
                   --cli-error-format --redirect-port";
const VAULT: &str = "-method -path -address -namespace -ns -format -field -ca-cert -ca-path \
                     -client-cert -client-key -tls-server-name -mfa -wrap-ttl -header";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    login("argocd", "login, relogin").values("--username --password --name --config")
        .when(&[Without("--password --core")]),
    login("assume", "").when(&[Without("-unset -un -v")]).single_dash(),
    login("assume", "assume").programs("source .").when(&[Without("-unset -un -v")]).single_dash(),
    login("assume", "sso login").programs("granted"),
    undo("assume", "").when(&[With("-unset -un")]).single_dash(),
    undo("assume", "assume").programs("source .").when(&[With("-unset -un")]).single_dash(),
    login("aws", "login, sso login, configure sso, configure sso-session").values(AWS)
        .when(&[NotLast("help")]),
    login("aws", "configure $, configure mfa-login").values(AWS).when(&[NotLast("help")]).or_stdin(),
    login("aws-vault", "add, login").options(AWS_VAULT_OPTIONS).when(&[Without("--env")]),
    login("aws-vault-exec", "exec, export, rotate").programs("aws-vault")
        .options(AWS_VAULT_OPTIONS).when(&[Without("-t --mfa-token")]),
    login("az", "login")
        .values("-u -p -t -o --username --password --tenant --certificate --federated-token \
                 --output --query --scope --subscription")
        .when(&[Without("-i --identity -p --password --certificate --federated-token")]),
    login("azcopy", "login $").values("--tenant-id --application-id --login-type")
        .when(&[Without("--identity --service-principal"), Chooses("--login-type", "device DEVICE")]),
    login("azd", "auth login").values("--tenant-id --client-id")
        .when(&[Without("--check-status --client-id --managed-identity")]),
    login("buf", "registry login").when(&[Without("--token-stdin")]),
    // The password may follow the address.
    login("bw", "login $, login * $, unlock $").values("--method --code --session --passwordenv --passwordfile")
        .when(&[Without("--apikey --check --passwordenv --passwordfile --nointeraction")]).or_stdin(),
    login("cargo", "login $, +* login $").values("-C -Z --registry --config --color").or_stdin(),
    login("cf", "login, l").values("-a -u -p -o -s --origin").when(&[Without("-p --sso-passcode")]),
    login("cloudflared", "login, tunnel login, access login").values("--config"),
    login("docker", "login")
        .values("-c -H -l -u -p --config --context --host --log-level --tlscacert --tlscert \
                 --tlskey --username --password")
        .when(&[Without("-p --password --password-stdin")]),
    login("doctl", "auth init, auth login")
        .values("-t -c -o -u --access-token --context --config --output --api-url")
        .when(&[Without("-t --access-token")]),
    login("doppler", "login $").values("--scope"),
    login("eas", "login, account:login").programs("eas expo").values("-u -p --username --password")
        .when(&[Without("-p --password")]),
    login("firebase", "login, login:ci, login:add").values("-P -c --project --account --config"),
    login("fly", "auth login").programs("fly flyctl")
        .values("-t -a -c --access-token --app --config"),
    login("gcloud", "init, auth login, auth application-default login, \
                     alpha init, alpha auth login, alpha auth application-default login, \
                     beta init, beta auth login, beta auth application-default login")
        .values("--project --account --configuration --verbosity --format --billing-project \
                 --impersonate-service-account --cred-file")
        .when(&[Without("--cred-file")]),
    login("gem", "signin").values("--host --otp"),
    login("gh", "auth login, auth refresh")
        .values("-h -p -s -r --hostname --git-protocol --scopes --remove-scopes")
        .when(&[Without("--with-token")]),
    login("glab", "auth login")
        .values("-h -t -j -a -p -g --hostname --token --job-token --api-host --api-protocol \
                 --git-protocol")
        .when(&[Without("--stdin -t --token -j --job-token")]),
    login("helm", "registry login").values(REGISTRY).when(NO_PASSWORD),
    login("heroku", "login, auth:login"),
    login("hf", "login, auth login").programs("hf huggingface-cli").values("--token")
        .when(&[Without("--token")]),
    login("ibmcloud", "login").values("-a -u -p -r -g -c --apikey")
        .when(&[Without("-p --apikey --cr-token --vpc-cri"), Unset("IBMCLOUD_API_KEY")]),
    login("infisical", "login $").values("--method --domain")
        .when(&[Chooses("--method", "user"), Without("--password"), Unset("INFISICAL_PASSWORD")]),
    login("lpass", "login").when(&[Unset("LPASS_DISABLE_PINENTRY LPASS_ASKPASS")]),
    login("netlify", "login").programs("netlify ntl").values("--auth")
        .when(&[Without("--request --check")]),
    login("npm", "login, adduser, add-user")
        .values("-w --registry --prefix --filter --scope --auth-type --userconfig --loglevel \
                 --workspace --otp --cache --location --tag --globalconfig --proxy --https-proxy \
                 --cafile"),
    login("oc", "login").values("-u -p -n -s --username --password --token --server --namespace \
                                 --kubeconfig --context --certificate-authority")
        .when(&[Without("-p --password --token"), Lacks("-u --username", "system:admin")]).or_stdin(),
    login("op", "signin, account add").values("--account --config --session --format").or_stdin(),
    login("pnpm", "login, adduser").values("-C -F --registry --prefix --filter --scope --dir"),
    login("podman", "login").programs("podman buildah skopeo nerdctl oras").values(REGISTRY)
        .when(NO_PASSWORD),
    login("pulumi", "login $, login http*").values("-c -C --cloud-url --cwd --default-org --color")
        .when(&[
            Without("-l --local --oidc-token --non-interactive"),
            Chooses("-c --cloud-url", "http*"),
            Unset("PULUMI_ACCESS_TOKEN PULUMI_BACKEND_URL"),
        ]),
    login("railway", "login"),
    login("rbw", "login, unlock, register"),
    login("saml2aws", "login, configure, console, list-roles").options(SAML2AWS_OPTIONS)
        .when(&[Without("--skip-prompt")]),
    login("sentry-cli", "login").values("--url --auth-token").when(&[Without("--auth-token")]),
    login("sf", "org login web, org login device, org:login:web, force:auth:web:login")
        .programs("sf sfdx"),
    login("snyk", "auth $").when(&[Without("--client-secret")]),
    login("stripe", "login").values("-p --project-name --api-key").when(&[Without("--api-key")]),
    login("supabase", "login").values("--token --name --workdir --profile")
        .when(&[Without("--token"), Unset("SUPABASE_ACCESS_TOKEN")]).or_stdin(),
    login("tailscale", "login").single_dash().when(&[Without("-auth-key -authkey -client-secret")]),
    login("terraform", "login").programs("terraform tofu").single_dash(),
    login("tsh", "login").values("-l -i --proxy --user --auth --login --identity")
        .when(&[Without("-i --identity")]),
    login("turbo", "login"),
    login("turso", "auth login, auth signup"),
    login("vault", "login").programs("vault bao").values(VAULT).single_dash().when(&[
        Chooses("-method", "token oidc userpass ldap okta radius"),
        OnlySettingsBut("password token jwt secret_id"),
    ]),
    // A method that a variable hides may ask, unless it has what a machine's login is given.
    login("vault", "login").programs("vault bao").values(VAULT).single_dash().when(&[
        Undecided("-method"),
        OnlySettingsBut("password token jwt secret_id role role_id name"),
    ]),
    login("vercel", "login")
        .values("-S -t -A -Q --scope --token --cwd --local-config --global-config"),
    login("wandb", "login $").values("--host").when(&[Without("--verify"), Unset("WANDB_API_KEY")]),
    login("wrangler", "login").values("-c -e --config --env --cwd"),
    login("yarn", "login, npm login").values("--cwd --registry"),
];
