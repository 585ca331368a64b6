//! Programs that ask for a password or passphrase.

use super::builder::secret;
use crate::rule::Condition::{Has, Holds, Unset, With, Without};
use crate::rule::Rule;

const SSH_KEYGEN: &str = "-a -b -C -D -E -F -f -I -M -m -N -n -O -P -R -r -s -t -V -w -Y -Z -z";
/// With one of these, ssh-keygen makes no new key.
const SSH_KEYGEN_OTHER_JOBS: &str = "-y -p -l -F -R -A -B -c -D -e -H -i -K -k -L -M -Q -r -s -Y";
const ANSIBLE: &str =
    "-a -c -e -f -i -l -m -M -n -t -T -u --vault-id --new-vault-id --name --output";
const VAULT_ACTIONS: &str = "create, decrypt, edit, encrypt, encrypt_string, rekey, view";
const GPG: &str = "-u -r -R -o -z --homedir --passphrase --output --recipient --local-user";
const GPG_UNASKED: &str = "--batch --passphrase --passphrase-fd --passphrase-file";
const POSTGRES_ASKS: &str = "-W --password";
const POSTGRES: &str = "-d -D -E -f -F -h -j -l -L -n -N -O -p -S -t -T -U -Z --dbname --file --host \
                        --port --username";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    secret("age").programs("age rage").values("-i -o -r -R").when(&[With("-p --passphrase")]),
    secret("ansible").programs("ansible ansible-playbook ansible-pull ansible-console ansible-inventory")
        .values(ANSIBLE).when(&[With(
            "-k -K -J --ask-pass --ask-become-pass --ask-vault-pass --ask-vault-password",
        )]),
    secret("ansible").programs("ansible ansible-playbook ansible-vault").values(ANSIBLE)
        .when(&[Holds("--vault-id --new-vault-id", "prompt *@prompt")]),
    secret("ansible-vault").verbs(VAULT_ACTIONS).values(ANSIBLE).when(&[
        Without("--vault-password-file --vault-pass-file --vault-id"),
        Unset("ANSIBLE_VAULT_PASSWORD_FILE ANSIBLE_VAULT_IDENTITY_LIST"),
    ]),
    secret("ansible-vault").verbs("rekey").values(ANSIBLE)
        .when(&[Without("--new-vault-password-file --new-vault-id")]),
    secret("chsh").values("-s -R").when(&[Without("-l -u -v --list-shells")]).or_stdin(),
    secret("cryptsetup").verbs("open, luksOpen, luksFormat * $, luksAddKey, luksChangeKey")
        .values("-d -c -s -h --key-file --type --cipher --label --hash --key-size --pbkdf")
        .when(&[Without("-d --key-file --token-only")]).or_stdin(),
    secret("django").programs("django-admin manage.py").verbs("createsuperuser, changepassword")
        .when(&[Without("--noinput --no-input")]).or_stdin(),
    secret("django").programs("python python3").verbs("*manage.py createsuperuser, *manage.py changepassword")
        .when(&[Without("--noinput --no-input")]).or_stdin(),
    secret("gpg").programs("gpg gpg2").values(GPG).when(&[
        With("--gen-key --generate-key --full-gen-key --full-generate-key --quick-gen-key \
              --quick-generate-key"),
        Without("--batch"),
    ]),
    secret("gpg").programs("gpg gpg2").values(GPG)
        .when(&[With("-c --symmetric --passwd --change-passphrase"), Without(GPG_UNASKED)]),
    secret("htpasswd").verbs("*").values("-C -r").when(&[Without("-b -i -D")]),
    secret("keytool").single_dash().when(&[
        With("-genkey -genkeypair -genseckey -storepasswd -keypasswd"),
        Without("-storepass -storepass:env -storepass:file -protected"),
    ]).or_stdin(),
    secret("kinit").values("-c -e -I -l -r -s -S -t -T -X").when(&[Without(
        "-k -t -i -R -v -n --keytab --use-keytab --renew --validate --anonymous --password-file",
    )]).or_stdin(),
    secret("kinit").programs("kpasswd").or_stdin(),
    secret("ldap").programs("ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami")
        .values("-a -b -D -E -e -f -H -h -l -o -p -s -S -U -w -y -Y -z").when(&[With("-W")]),
    secret("mysql")
        .programs("mysqldump mysqladmin mysqlcheck mysqlimport mysqlshow mysqlpump \
                   mysql_config_editor mariadb-dump mariadb-admin mariadb-check")
        .values("-h -P -S -u -p? -r? -w? --host --port --socket --user")
        .when(&[With("-p --password"), Without("-V -?")]),
    secret("mysql").programs("mysql mariadb")
        .values("-D -e -h -P -S -u -p? --database --execute --host --port --socket --user")
        .when(&[With("-p --password"), Without("-V -? -I")]),
    secret("mysql").programs("mysql_secure_installation mariadb-secure-installation")
        .when(&[Without("-D --use-default")]).or_stdin(),
    secret("pass").verbs("insert, add").programs("pass gopass").or_stdin(),
    secret("passwd").values("-n -x -w -i -r -R").when(&[Without(
        "-S -l -u -d -e -n -x -w -i --status --lock --unlock --delete --expire --stdin --mindays \
         --maxdays --warndays --inactive",
    )]).or_stdin(),
    // These two read their work from stdin.
    secret("psql")
        .values("-c -d -f -F -h -L -o -p -P -R -T -U -v --command --dbname --file --host --port \
                 --username --output --set --variable --pset --field-separator")
        .when(&[With(POSTGRES_ASKS), Without("-V -?")]),
    secret("psql").programs("pg_restore").values(POSTGRES).when(&[With(POSTGRES_ASKS)]),
    secret("psql")
        .programs("pg_dump pg_dumpall pg_basebackup createdb dropdb createuser dropuser vacuumdb \
                   reindexdb clusterdb initdb")
        .values(POSTGRES).when(&[With(POSTGRES_ASKS)]).or_stdin(),
    secret("psql").programs("createuser initdb").values(POSTGRES)
        .when(&[With("-P --pwprompt")]).or_stdin(),
    secret("redis-cli").values("-h").when(&[Has("--askpass")]).or_stdin(),
    secret("security").verbs("unlock-keychain, create-keychain").values("-p").when(&[Without("-p")]),
    secret("smbpasswd").values("-c -r -U").when(&[Without("-s -x -d -e -n -w")]),
    secret("ssh-add").values("-E -h -H -S -t -s -e").when(&[
        Without("-l -L -d -D -e -T -A --apple-load-keychain"),
        Unset("SSH_ASKPASS"),
    ]).or_stdin(),
    secret("ssh-copy-id").values("-p -o -F -t").when(&[Without("-?")]),
    // For a new key, ssh-keygen takes the passphrase from `-P` as well.
    secret("ssh-keygen").values(SSH_KEYGEN)
        .when(&[Without(SSH_KEYGEN_OTHER_JOBS), Without("-N -P -?")]).or_stdin(),
    secret("ssh-keygen").values(SSH_KEYGEN).when(&[With("-p"), Without("-N -l -F -R")]).or_stdin(),
    secret("ssh-keygen").values(SSH_KEYGEN).when(&[With("-y"), Without("-P -l -F -R")]).or_stdin(),
    secret("wrangler").verbs("secret put").values("-c -e --config --env --name").or_stdin(),
    secret("zip").values("-b -n -t -P -O -Z").when(&[With("-e --encrypt"), Without("-P --password")]),
];
