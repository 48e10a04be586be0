//! `generate-imports SOURCE_FOLDER FILE` writes the C# imports of the C API's functions.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [sources, output] = &arguments[..] else {
        return Err("give the C API's source folder, and a file".into());
    };
    let mut files =
        std::fs::read_dir(sources)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let builder = files.iter().fold(csbindgen::Builder::default(), csbindgen::Builder::input_extern_file);
    builder
        .csharp_dll_name("modstep_c")
        .csharp_namespace("Modstep.Native")
        .csharp_class_name("Imports")
        // Unity has no function pointers.
        .csharp_use_function_pointer(false)
        .csharp_generate_const_filter(|name| name.starts_with("MODSTEP_"))
        .generate_csharp_file(output)
}
