use syntax::Dialect;

/// The path's folders from the root, then `?` if it is partial.
fn path_of(files: &[(&str, &str)]) -> String {
    let root = tempfile::tempdir().unwrap();
    let folders = ["a/x/f.m", "a/+p/f.m", "a/private/f.m", "a/@c/f.m", "b/f.m", "c/f.m"].map(|name| (name, ""));
    for (name, text) in folders.iter().chain(files) {
        let file = root.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let (path, _) = super::read(root.path(), Dialect::Matlab, &|file| std::fs::read_to_string(file).ok());
    let names = path.folders.iter().map(|folder| folder.strip_prefix(root.path()).unwrap().to_str().unwrap());
    let names = names.map(|name| if name.is_empty() { ".".to_owned() } else { name.replace('\\', "/") });
    names.chain((!path.is_whole).then(|| "?".to_owned())).collect::<Vec<_>>().join(" ")
}

#[test]
fn plain_calls_of_addpath_give_the_path() {
    for (script, expected) in [
        ("addpath a b\naddpath('c', \"b\", '-begin');\nformat long\ndisp('ready')", "c b a"),
        ("addpath(genpath(pwd))", ". a a/x b c"),
        (
            "here = fileparts(mfilename('fullpath'));\naddpath(genpath(fullfile(here, 'a')), [here filesep 'b'])",
            "a a/x b",
        ),
        ("function startup\n[top, ~] = fileparts(which(mfilename));\naddpath(top + \"/a\\x\");\nend", "a/x"),
        ("addpath(['a' pathsep 'b/../c'])", "a c"),
    ] {
        assert_eq!(path_of(&[("startup.m", script)]), expected, "{script}");
    }
}

#[test]
fn what_is_not_plain_leaves_the_path_partial() {
    for (script, expected) in [
        ("disp(1)", "?"),
        ("addpath a\nif verLessThan('matlab', '9'), addpath b, end", "a ?"),
        ("addpath a\naddpath b -end", "a ?"),
        ("addpath('a', getenv('LIB'))", "a ?"),
        ("addpath a nowhere", "a ?"),
        ("addpath a\ninstall_the_rest", "a ?"),
        ("addpath a\nrun b/f.m", "a ?"),
        ("top = pwd;\ncd b\naddpath a\naddpath(fullfile(top, 'c'))", "c ?"),
        ("d = 'a';\nif ispc, d = 'b'; end\naddpath(d)", "?"),
        ("addpath a\nif isdeployed, return, end\naddpath b", "a ?"),
        ("addpath a\naddpath(", "a ?"),
        (&format!("d = 'a';\n{}addpath(d)", "d = [d d];\n".repeat(60)), "?"),
    ] {
        assert_eq!(path_of(&[("startup.m", script)]), expected, "{script}");
    }
}

const SINGLE_FILE: &str = r#"<project MetadataType="monolithic">
    <ProjectPath Location="Root">
        <Reference Location="1"><Info Ref="a/x" Type="Relative"/></Reference>
        <Reference Location="2"><Info Ref="" Type="Relative"/></Reference>
    </ProjectPath>
    <WorkingFolders Location="Root"><Reference Location="3"><Info Ref="c"/></Reference></WorkingFolders>
</project>"#;

#[test]
fn every_layout_of_a_project_gives_the_same_path() {
    let (inner, top) = (r#"<Info Ref="a/x" Type="Relative"/>"#, r#"<Info Ref="" Type="Relative"/>"#);
    let layouts: [&[(&str, &str)]; 5] = [
        &[("resources/project/Project.xml", SINGLE_FILE)],
        &[
            ("resources/project/Project.xml", r#"<Info MetadataType="distributed"/>"#),
            ("resources/project/Root.type.ProjectPath/1.type.Reference.xml", inner),
            ("resources/project/Root.type.ProjectPath/2.type.Reference.xml", top),
        ],
        &[
            (".SimulinkProject/Root.type.ProjectPath/1.type.Reference.xml", inner),
            (".SimulinkProject/Root.type.ProjectPath/2.type.Reference.xml", top),
        ],
        &[
            ("resources/project/Project.xml", r#"<Info MetadataType="fixedPathV2"/>"#),
            ("resources/project/root/Qp.xml", r#"<Info location="Root" type="ProjectPath"/>"#),
            ("resources/project/Q/Rp.xml", r#"<Info location="1" type="Reference"/>"#),
            ("resources/project/Q/Rd.xml", inner),
            ("resources/project/Q/Sd.xml", top),
        ],
        &[("matlab.toml", "name = 'x'\n[folders]\npath = ['.', 'a/x']\n")],
    ];
    for files in layouts {
        assert_eq!(path_of(files), ". a/x", "{files:?}");
        for damage in ["", "<Info"] {
            let damaged = [files, &[(files[files.len() - 1].0, damage)]].concat();
            assert_eq!(path_of(&damaged), "?", "{damaged:?}");
        }
    }
}

#[test]
fn a_project_goes_on_to_its_startup_files_but_not_to_other_projects() {
    let with = |part: &str, script| {
        let project = SINGLE_FILE.replace("</project>", &format!("{part}</project>"));
        path_of(&[("resources/project/Project.xml", &project), ("c/up.m", script)])
    };
    let hook = r#"<EntryPoints><EntryPoint><Info File="c/up.m" Type="StartUp"/></EntryPoint></EntryPoints>"#;
    assert_eq!(with(hook, "addpath(fileparts(mfilename('fullpath')))"), "c . a/x");
    assert_eq!(with(hook, "install_the_rest"), ". a/x ?");
    assert_eq!(with(r#"<Reference Location="4"><Info Ref="../other"/></Reference>"#, ""), ". a/x ?");
}
