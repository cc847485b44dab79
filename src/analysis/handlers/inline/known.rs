//! The calls that run a command or touch a file, by language.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::catalog::Language::{self, JavaScript, Perl, Php, Python, Ruby};

/// What a well-known call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Run,
    /// Runs a program that is named after this many arguments, and then again as the first of its own.
    Execute(usize),
    /// Reads or writes, as the mode in the second argument says.
    Open,
    Read,
    Write,
    Append,
    Create,
    /// Changes the directory.
    Enter,
    Remove,
    /// Removes a folder with its contents.
    Erase,
    Move,
    Link,
    Permit,
    Copy,
    Fetch,
    /// Hands SQL to a database.
    Query,
    /// Runs a string as code.
    Evaluate,
}

/// Stands for a module where the call is a method of the path itself.
const METHOD: &str = ".";

/// Stands for a module where the call is a method of any object, such as a connection.
const OBJECT: &str = "*";

/// Language, modules (none for a built-in), names, and what the call does.
const CALLS: &[(Language, &str, &str, Operation)] = &[
    (Python, "os", "system popen", Operation::Run),
    (Python, "subprocess", "run call check_call check_output Popen getoutput getstatusoutput", Operation::Run),
    (Python, "os", "execl execlp execv execvp execve execvpe", Operation::Execute(0)),
    (Python, "os", "spawnl spawnlp spawnv spawnvp", Operation::Execute(1)),
    (Python, "asyncio", "create_subprocess_shell", Operation::Run),
    (Python, "pty", "spawn", Operation::Run),
    (Python, "os", "chdir", Operation::Enter),
    (Python, "os", "mkdir makedirs", Operation::Create),
    (Python, "", "open", Operation::Open),
    (Python, "io codecs", "open", Operation::Open),
    (Python, "os", "remove unlink rmdir truncate", Operation::Remove),
    (Python, "shutil", "rmtree", Operation::Erase),
    (Python, "os shutil", "rename replace move", Operation::Move),
    (Python, "shutil", "copy copy2 copyfile copytree", Operation::Copy),
    (Python, "os", "symlink link", Operation::Link),
    (Python, "os shutil", "chmod chown", Operation::Permit),
    (Python, "request requests httpx", "urlopen urlretrieve Request get post put patch delete head", Operation::Fetch),
    (Python, "", "exec eval", Operation::Evaluate),
    (Python, METHOD, "open", Operation::Open),
    (Python, METHOD, "read_text read_bytes", Operation::Read),
    (Python, METHOD, "write_text write_bytes", Operation::Write),
    (Python, METHOD, "unlink rmdir", Operation::Remove),
    (Python, METHOD, "mkdir touch", Operation::Create),
    (Python, METHOD, "rename", Operation::Move),
    (Python, METHOD, "chmod", Operation::Permit),
    (Python, OBJECT, "execute executemany executescript exec_driver_sql", Operation::Query),
    (JavaScript, OBJECT, "execute query exec raw $executeRawUnsafe $queryRawUnsafe", Operation::Query),
    (Ruby, OBJECT, "execute exec exec_query", Operation::Query),
    (Php, OBJECT, "exec query", Operation::Query),
    (Python, "pandas", "read_csv read_json read_excel read_parquet", Operation::Read),
    (JavaScript, "child_process", "exec execSync execFile execFileSync spawn spawnSync", Operation::Run),
    (JavaScript, "fs promises", "open openSync", Operation::Open),
    (
        JavaScript,
        "fs promises Deno Bun",
        "readFile readFileSync createReadStream readTextFile readTextFileSync file",
        Operation::Read,
    ),
    (
        JavaScript,
        "fs promises Deno Bun",
        "writeFile writeFileSync createWriteStream truncateSync writeTextFile write",
        Operation::Write,
    ),
    (JavaScript, "fs promises", "appendFile appendFileSync", Operation::Append),
    (
        JavaScript,
        "fs promises Deno",
        "rm rmSync rmdir rmdirSync unlink unlinkSync remove removeSync",
        Operation::Remove,
    ),
    (JavaScript, "fs promises", "rename renameSync", Operation::Move),
    (JavaScript, "fs promises", "copyFile copyFileSync cp cpSync", Operation::Copy),
    (JavaScript, "fs promises", "mkdir mkdirSync", Operation::Create),
    (JavaScript, "fs promises", "chmod chmodSync chown chownSync", Operation::Permit),
    (JavaScript, "", "fetch", Operation::Fetch),
    (JavaScript, "http https axios", "get post request", Operation::Fetch),
    (JavaScript, "", "eval", Operation::Evaluate),
    (Perl, "", "system exec", Operation::Run),
    (Perl, "", "open", Operation::Open),
    (Perl, "", "unlink rmdir", Operation::Remove),
    (Perl, "", "rmtree remove_tree", Operation::Erase),
    (Perl, "Path", "rmtree remove_tree", Operation::Erase),
    (Perl, "", "rename", Operation::Move),
    (Ruby, "", "system exec spawn", Operation::Run),
    (Ruby, "Kernel IO Open3", "system popen capture2 capture3", Operation::Run),
    (Ruby, "File", "open new", Operation::Open),
    (Ruby, "File IO", "read readlines foreach binread", Operation::Read),
    (Ruby, "File IO", "write binwrite", Operation::Write),
    (Ruby, "File FileUtils", "delete unlink rm rm_f", Operation::Remove),
    (Ruby, "FileUtils", "rm_r rm_rf rmtree remove_dir remove_entry", Operation::Erase),
    (Ruby, "File FileUtils", "rename mv", Operation::Move),
    (Ruby, "FileUtils", "cp cp_r", Operation::Copy),
    (Php, "", "system exec shell_exec passthru", Operation::Run),
    (Php, "", "fopen", Operation::Open),
    (Php, "", "file_get_contents readfile", Operation::Read),
    (Php, "", "file_put_contents", Operation::Write),
    (Php, "", "unlink rmdir", Operation::Remove),
];

const MODULES: &str = "os subprocess asyncio pty io codecs shutil request requests httpx pandas child_process fs \
    promises http https axios Deno Bun Path Kernel IO Open3 File FileUtils";

pub fn is_module(name: &str) -> bool {
    name.len() <= "child_process".len() && MODULES.split_ascii_whitespace().any(|module| module == name)
}

/// Whether the table has a call of this name, which few words of a program are.
pub fn is_listed(language: Language, name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<(&str, u8)>> =
        LazyLock::new(|| CALLS.iter().flat_map(|row| row.2.split(' ').map(|name| (name, row.0 as u8))).collect());
    NAMES.contains(&(name, language as u8))
}

/// What a call does, and whether it is a method. A module's function also counts alone, once the module is mentioned.
pub fn find(
    language: Language,
    name: &str,
    qualifier: Option<&str>,
    mentioned: impl Fn(&str) -> bool,
) -> Option<(Operation, bool)> {
    let fits = |modules: &str| match qualifier {
        None => modules == METHOD || modules == OBJECT,
        Some("") => modules.is_empty() || modules.split(' ').any(&mentioned),
        Some(module) => modules.split(' ').any(|known| known == module),
    };
    let mut rows = CALLS.iter().filter(|row| row.0 == language && row.2.split(' ').any(|known| known == name));
    rows.find(|row| fits(row.1)).map(|row| (row.3, row.1 == METHOD))
}

#[test]
fn every_module_in_the_table_is_recognised() {
    for module in
        CALLS.iter().flat_map(|row| row.1.split_terminator(' ')).filter(|module| ![METHOD, OBJECT].contains(module))
    {
        assert!(is_module(module), "{module}");
    }
}
