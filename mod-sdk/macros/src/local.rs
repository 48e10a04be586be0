//! `#[local]`: a record that the host keeps for each viewer.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Field, ItemStruct, Result};

use crate::describe::{DescriptionCode, item_id, local, take, zero};
use crate::options::{Options, fail, name};
use crate::value::named_fields;

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item: ItemStruct = syn::parse2(item)?;
    let fields = named_fields(&item)?;
    let ident = item.ident.clone();
    if fields.is_empty() {
        return fail(&ident, "local state needs a field");
    }
    let mut options = Options::parse(options)?;
    let local_name = options.name(&ident)?;
    let is_kept = options.flag("keep")?.is_some();
    options.finish()?;

    let id = item_id(&ident.to_string());
    let mut script = DescriptionCode::default();
    script.text("\n[[local]]\nid = ").call(quote!(number(const { #id } as i64)));
    script.text(&format!("\nname = \"{local_name}\"\nkeep = {is_kept}\ntype = {{ record = ["));
    for (field, value) in &fields {
        script.text(&format!("{{ name = \"{}\", type = ", name(field)?)).value_type(value).text(" },");
    }
    script.text("] }\ndefault = ").call(quote!(local_default::<Self>()));
    let describe = script.text("\n").function("describe_local");

    let mut defaults = Vec::new();
    for (field, (_, value)) in item.fields.iter_mut().zip(&fields) {
        defaults.push(take_default(field)?.map_or_else(|| zero(value), |default| quote!(#default)));
    }
    let derives = crate::table::missing_derives(&item.attrs).into_iter().filter(|name| name != "Copy");
    let idents: Vec<_> = fields.iter().map(|(field, _)| field).collect();
    let cells = local("cells");
    let reader = local("reader");
    let takes = fields.iter().map(|(_, value)| take(&reader, value));
    Ok(quote! {
        #[derive(#(#derives),*)]
        #item

        #[automatically_derived]
        impl ::core::default::Default for #ident {
            fn default() -> Self { Self { #(#idents: #defaults),* } }
        }

        #[automatically_derived]
        impl ::modstep_sdk::ui::LocalState for #ident {
            const ID: u64 = #id;

            fn from_cells(#cells: &[i64]) -> Self {
                let mut #reader = ::modstep_sdk::__private::Reader(#cells);
                Self { #(#idents: #takes),* }
            }

            fn append(&self, #cells: &mut ::std::vec::Vec<i64>) {
                #(::modstep_sdk::__private::append(&self.#idents, #cells);)*
            }

            #describe
        }

        impl ::modstep_sdk::__private::Item for #ident {
            fn describe(description: &mut ::modstep_sdk::__private::Description) {
                description.include_local::<Self>();
            }
        }
    })
}

/// Takes `#[default(..)]` off a field.
fn take_default(field: &mut Field) -> Result<Option<Expr>> {
    let attribute = field.attrs.extract_if(.., |attribute| attribute.path().is_ident("default")).last();
    attribute
        .map(|attribute| attribute.parse_args().or_else(|_| fail(&attribute, "write `#[default(1)]`")))
        .transpose()
}
