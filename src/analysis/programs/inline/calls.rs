//! The calls that run a command or touch a file, by language.

use crate::analysis::programs::code::Language::{self, Awk, JavaScript, Perl, Php, Python, Ruby};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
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
    /// Runs a string as code.
    Evaluate,
    Nothing,
}

/// Stands for a module where the call is a method of the path itself.
const METHOD: &str = ".";

/// Language, modules (none for a built-in), names, and what the call does.
const CALLS: [(Language, &str, &str, Deed); 60] = [
    (Python, "os", "system popen", Deed::Run),
    (Python, "subprocess", "run call check_call check_output Popen getoutput getstatusoutput", Deed::Run),
    (Python, "os", "execl execlp execv execvp execve execvpe", Deed::Execute(0)),
    (Python, "os", "spawnl spawnlp spawnv spawnvp", Deed::Execute(1)),
    (Python, "asyncio", "create_subprocess_shell", Deed::Run),
    (Python, "pty", "spawn", Deed::Run),
    (Python, "os", "chdir", Deed::Enter),
    (Python, "os", "mkdir makedirs", Deed::Create),
    (Python, "", "open", Deed::Open),
    (Python, "io codecs", "open", Deed::Open),
    (Python, "os", "remove unlink rmdir truncate", Deed::Remove),
    (Python, "shutil", "rmtree", Deed::Erase),
    (Python, "os shutil", "rename replace move", Deed::Move),
    (Python, "shutil", "copy copy2 copyfile copytree", Deed::Copy),
    (Python, "os", "symlink link", Deed::Link),
    (Python, "os shutil", "chmod chown", Deed::Permit),
    (Python, "request requests httpx", "urlopen urlretrieve Request get post put patch delete head", Deed::Fetch),
    (Python, "", "exec eval", Deed::Evaluate),
    (Python, METHOD, "open", Deed::Open),
    (Python, METHOD, "read_text read_bytes", Deed::Read),
    (Python, METHOD, "write_text write_bytes", Deed::Write),
    (Python, METHOD, "unlink rmdir", Deed::Remove),
    (Python, METHOD, "mkdir touch", Deed::Create),
    (Python, METHOD, "rename", Deed::Move),
    (Python, METHOD, "chmod", Deed::Permit),
    (Python, "pandas", "read_csv read_json read_excel read_parquet", Deed::Read),
    (JavaScript, "child_process", "exec execSync execFile execFileSync spawn spawnSync", Deed::Run),
    (JavaScript, "fs promises", "open openSync", Deed::Open),
    (
        JavaScript,
        "fs promises Deno Bun",
        "readFile readFileSync createReadStream readTextFile readTextFileSync file",
        Deed::Read,
    ),
    (
        JavaScript,
        "fs promises Deno Bun",
        "writeFile writeFileSync createWriteStream truncateSync writeTextFile write",
        Deed::Write,
    ),
    (JavaScript, "fs promises", "appendFile appendFileSync", Deed::Append),
    (JavaScript, "fs promises Deno", "rm rmSync rmdir rmdirSync unlink unlinkSync remove removeSync", Deed::Remove),
    (JavaScript, "fs promises", "rename renameSync", Deed::Move),
    (JavaScript, "fs promises", "copyFile copyFileSync cp cpSync", Deed::Copy),
    (JavaScript, "fs promises", "mkdir mkdirSync", Deed::Create),
    (JavaScript, "fs promises", "chmod chmodSync chown chownSync", Deed::Permit),
    (JavaScript, "", "fetch", Deed::Fetch),
    (JavaScript, "http https axios", "get post request", Deed::Fetch),
    (JavaScript, "", "eval", Deed::Evaluate),
    (Perl, "", "system exec", Deed::Run),
    (Perl, "", "open", Deed::Open),
    (Perl, "", "unlink rmdir", Deed::Remove),
    (Perl, "", "rmtree remove_tree", Deed::Erase),
    (Perl, "Path", "rmtree remove_tree", Deed::Erase),
    (Perl, "", "rename", Deed::Move),
    (Ruby, "", "system exec spawn", Deed::Run),
    (Ruby, "Kernel IO Open3", "system popen capture2 capture3", Deed::Run),
    (Ruby, "File", "open new", Deed::Open),
    (Ruby, "File IO", "read readlines foreach binread", Deed::Read),
    (Ruby, "File IO", "write binwrite", Deed::Write),
    (Ruby, "File FileUtils", "delete unlink rm rm_f", Deed::Remove),
    (Ruby, "FileUtils", "rm_r rm_rf rmtree remove_dir remove_entry", Deed::Erase),
    (Ruby, "File FileUtils", "rename mv", Deed::Move),
    (Ruby, "FileUtils", "cp cp_r", Deed::Copy),
    (Php, "", "system exec shell_exec passthru", Deed::Run),
    (Php, "", "fopen", Deed::Open),
    (Php, "", "file_get_contents readfile", Deed::Read),
    (Php, "", "file_put_contents", Deed::Write),
    (Php, "", "unlink rmdir", Deed::Remove),
    (Awk, "", "system", Deed::Run),
];

const MODULES: &str = "os subprocess asyncio pty io codecs shutil request requests httpx pandas child_process fs promises http https \
    axios Deno Bun Path Kernel IO Open3 File FileUtils";

pub fn is_module(name: &str) -> bool {
    name.len() <= "child_process".len() && MODULES.split_ascii_whitespace().any(|module| module == name)
}

/// What a call does, and whether it is a method. A module's function also counts alone, once the module is mentioned.
pub fn find(
    language: Language,
    name: &str,
    qualifier: Option<&str>,
    mentioned: impl Fn(&str) -> bool,
) -> Option<(Deed, bool)> {
    let fits = |modules: &str| match qualifier {
        None => modules == METHOD,
        Some("") => modules.is_empty() || modules.split(' ').any(&mentioned),
        Some(module) => modules.split(' ').any(|known| known == module),
    };
    let mut rows = CALLS.iter().filter(|row| row.0 == language && row.2.split(' ').any(|known| known == name));
    rows.find(|row| fits(row.1)).map(|row| (row.3, row.1 == METHOD))
}

#[test]
fn every_module_in_the_table_is_recognised() {
    for module in CALLS.iter().flat_map(|row| row.1.split_terminator(' ')).filter(|module| *module != METHOD) {
        assert!(is_module(module), "{module}");
    }
}
