//! Turns a compiler's calls of its 128-bit multiplication routine into WebAssembly's wide instructions.
//!
//! LLVM up to version 22 miscompiles some code when it emits these instructions itself (its issue 199910), and
//! the wrong code cannot be told from correct code afterwards. So mods are compiled without them, and LLVM
//! calls `__multi3` for each wide product. [`MULTIPLY_LINK_FLAGS`] make the linker turn that symbol into an
//! import, which identifies the calls exactly. Each call is then replaced by code with the same effect for all
//! arguments. Nothing here depends on the patterns that LLVM happens to emit, except for speed. [`frame`] assumes
//! what every optimiser does: that an object on the stack is reached only through its own address.

mod body;
mod frame;
mod values;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, Function, ImportSection, Module, NameMap, NameSection};
use wasmparser::{
    CustomSectionReader, FuncType, FunctionBody, ImportSectionReader, KnownCustom, Name, Parser, Payload,
    TypeRef, ValType, ValidPayload, Validator, WasmFeatures,
};

use crate::refusal::Refusal;

/// The arguments with which `wasm-ld` leaves `__multi3` to [`lower_multiplications`].
pub const MULTIPLY_LINK_FLAGS: [&str; 2] = ["--wrap=__multi3", "--allow-undefined"];

const IMPORT_MODULE: &str = "env";
const IMPORT_NAME: &str = "__wrap___multi3";

/// Replaces the calls of the multiplication import in a core module, and removes the import.
///
/// A module without the import is returned unchanged.
pub fn lower_multiplications(module: &[u8]) -> Result<Vec<u8>, Refusal> {
    let Some(import) = find_import(module)? else { return Ok(module.to_vec()) };
    let mut rewriter = Rewriter { import, bodies: Vec::new().into_iter() };
    let mut bodies = Vec::new();
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            let validator = function.into_validator(Default::default());
            bodies.push(body::lower(&mut rewriter, import, validator, &body).map_err(cannot_rewrite)?);
        }
    }
    rewriter.bodies = bodies.into_iter();
    let mut lowered = Module::new();
    rewriter.parse_core_module(&mut lowered, Parser::new(0), module).map_err(cannot_rewrite)?;
    Ok(lowered.finish())
}

fn cannot_rewrite(error: reencode::Error<&'static str>) -> Refusal {
    Refusal::new(
        format_args!("the module's multiplications cannot be rewritten: {error}"),
        "do not declare `__multi3` yourself; if the mod does not, report this to modstep",
    )
}

fn is_multiplication(import: &wasmparser::Import<'_>) -> bool {
    import.module == IMPORT_MODULE && import.name == IMPORT_NAME
}

/// The function index of the import, if the module has it.
fn find_import(module: &[u8]) -> Result<Option<u32>, Refusal> {
    use ValType::{I32, I64};
    // The address of the result, and then the low and the high half of each factor.
    let expected = FuncType::new([I32, I64, I64, I64, I64], []);
    let mut types = Vec::new();
    let mut functions = 0;
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::TypeSection(section) => {
                types = section.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let TypeRef::Func(ty) = import.ty else { continue };
                    if is_multiplication(&import) {
                        let has_expected_type = types.get(ty as usize) == Some(&expected);
                        let wrong_type =
                            || cannot_rewrite(reencode::Error::UserError("`__multi3` has another type"));
                        return has_expected_type.then_some(Some(functions)).ok_or_else(wrong_type);
                    }
                    functions += 1;
                }
            }
            _ => {}
        }
    }
    Ok(None)
}

/// Copies the module without the import, which moves every later function down by one.
struct Rewriter {
    import: u32,
    /// The lowered body of each function, in order.
    bodies: std::vec::IntoIter<Function>,
}

type Rewritten<T = ()> = Result<T, reencode::Error<&'static str>>;

impl Reencode for Rewriter {
    type Error = &'static str;

    fn function_index(&mut self, function: u32) -> Rewritten<u32> {
        if function == self.import {
            return Err(reencode::Error::UserError("`__multi3` is used other than in a call"));
        }
        Ok(function - u32::from(function > self.import))
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: ImportSectionReader<'_>,
    ) -> Rewritten {
        for import in section.into_imports() {
            let import = import?;
            if !is_multiplication(&import) {
                self.parse_import(imports, import)?;
            }
        }
        Ok(())
    }

    fn parse_function_body(&mut self, code: &mut CodeSection, _: FunctionBody<'_>) -> Rewritten {
        if let Some(body) = self.bodies.next() {
            code.function(&body);
        }
        Ok(())
    }

    /// Keeps only the names of functions in the name section, since nothing reads the others.
    fn parse_custom_section(&mut self, module: &mut Module, section: CustomSectionReader<'_>) -> Rewritten {
        let KnownCustom::Name(subsections) = section.as_known() else {
            module.section(&self.custom_section(section)?);
            return Ok(());
        };
        let mut functions = NameMap::new();
        for subsection in subsections {
            let Name::Function(namings) = subsection? else { continue };
            for naming in namings {
                let naming = naming?;
                if naming.index != self.import {
                    functions.append(self.function_index(naming.index)?, naming.name);
                }
            }
        }
        let mut names = NameSection::new();
        names.functions(&functions);
        module.section(&names);
        Ok(())
    }
}
