//! `#[service]`: a typed call of the game's native code.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{FnArg, ForeignItemFn, Pat, Result, ReturnType, Type};

use crate::describe::{DescriptionCode, cell_count, cells, is_heap, item_id, local, put, take};
use crate::options::{Options, fail};
use crate::value::refuse_generics;

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let ForeignItemFn { attrs, vis, sig, .. } = syn::parse2(item.clone())
        .or_else(|_| fail(item, "a service has no body, as in `#[service] fn height(at: Point) -> Fx;`"))?;
    refuse_generics(&sig.generics)?;
    let ident = &sig.ident;
    let mut options = Options::parse(options)?;
    let name = options.name(ident)?;
    options.finish()?;

    let mut arguments = Vec::new();
    let mut takes = Vec::new();
    for input in &sig.inputs {
        let FnArg::Typed(input) = input else { return fail(input, "a service is a free function") };
        let Pat::Ident(pattern) = &*input.pat else { return fail(&input.pat, "give this parameter a name") };
        arguments.push(&pattern.ident);
        takes.push(&*input.ty);
    }
    let (gives, is_tuple) = match &sig.output {
        ReturnType::Default => (Vec::new(), true),
        ReturnType::Type(_, output) => match &**output {
            Type::Tuple(tuple) => (tuple.elems.iter().collect(), true),
            output => (vec![output], false),
        },
    };

    let id = item_id(&format!("{ident}()"));
    let mut script = DescriptionCode::default();
    script.text("\n[[service]]\nid = ").call(quote!(number(const { #id } as i64)));
    script.text(&format!("\nname = \"{name}\"\n"));
    for (key, values) in [("takes", &takes), ("gives", &gives)] {
        script.text(&format!("{key} = ["));
        for value in values {
            script.value_type(value).text(",");
        }
        script.text("]\n");
    }
    let describe = script.function("describe");

    let [sent, received, reader, writer, answer] =
        ["sent", "received", "reader", "writer", "answer"].map(local);
    let results: Vec<_> = (0..gives.len()).map(|position| local(&format!("result_{position}"))).collect();
    let result = if is_tuple { quote!((#(#results,)*)) } else { quote!(#(#results)*) };
    let takes_cells = takes.iter().map(|value| cells(value));
    let gives_cells: Vec<_> = gives.iter().map(|value| cells(value)).collect();
    let take_all = |values: &[&Type]| values.iter().map(|value| take(&reader, value)).collect::<Vec<_>>();
    let take_arguments = take_all(&takes);
    let take_results = take_all(&gives);
    let is_heap = is_heap(takes.iter().copied());
    let [fixed, grown] = ["fixed", "grown"].map(local);
    let argument_cells = takes.iter().zip(&arguments).map(|(value, argument)| cell_count(value, argument));
    let result_cells = gives.iter().zip(&results).map(|(value, result)| cell_count(value, result));
    let put_arguments = takes.iter().zip(&arguments).map(|(value, argument)| put(&writer, value, argument));
    let put_results = gives.iter().zip(&results).map(|(value, result)| put(&writer, value, result));
    let output = &sig.output;
    let stub = quote! {
        /// Answers this service's calls in a unit test, until the next `Cx::detached`.
        #vis fn stub(mut #answer: impl FnMut(#(#takes),*) #output + 'static) {
            ::modstep_sdk::__private::stub(#id, move |#received| {
                let mut #reader = ::modstep_sdk::__private::Reader(#received);
                let #result = #answer(#(#take_arguments),*);
                let mut #sent = ::std::vec![0; 0 #(+ #result_cells)*];
                let mut #writer = ::modstep_sdk::__private::Writer(&mut #sent);
                #(#put_results)*
                #sent
            });
        }
    };
    Ok(quote! {
        #(#attrs)*
        #[allow(unused_mut, unused_variables, clippy::all)]
        #vis #sig {
            let mut #fixed = [0_i64; 0 #(+ #takes_cells)*];
            let mut #grown;
            let #sent: &mut [i64] = if const { #is_heap } {
                #grown = ::std::vec![0; 0 #(+ #argument_cells)*];
                &mut #grown
            } else {
                &mut #fixed
            };
            let mut #writer = ::modstep_sdk::__private::Writer(&mut *#sent);
            #(#put_arguments)*
            let #received = ::modstep_sdk::__private::call_service(const { #id }, #sent, 0 #(+ #gives_cells)*);
            let mut #reader = ::modstep_sdk::__private::Reader(&#received);
            #(let #results = #take_results;)*
            #result
        }

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #vis struct #ident {}

        #[cfg(not(target_arch = "wasm32"))]
        #[allow(dead_code, unused_mut, unused_variables, clippy::all)]
        impl #ident { #stub }

        impl ::modstep_sdk::__private::Item for #ident { #describe }
    })
}
