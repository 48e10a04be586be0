//! The loops that call a system's function for each row.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::describe::{cells, is_heap, local, member, put, take, zero};
use crate::panel;
use crate::parameter::{Parameter, Passing, Source};

pub struct Loops<'a> {
    pub function: &'a Ident,
    pub table: Option<&'a Path>,
    pub parameters: &'a [Parameter],
    /// Where the function's return type stands.
    pub output: Span,
    /// Whether it is a panel or a view.
    pub has_viewer: bool,
}

pub fn variable(position: u32) -> Ident {
    local(&format!("value_{position}"))
}

/// The cells that the host gives a parameter for one row, and the code that takes them from a `Reader`.
pub fn load(parameter: &Parameter, reader: &Ident) -> (TokenStream, TokenStream) {
    let cells = cells(&parameter.value);
    let take = take(reader, &parameter.value);
    match parameter.source {
        Source::Add { .. } => (quote!(0), zero(&parameter.value)),
        Source::Via { optional: true, .. } => {
            (quote!((1 + #cells)), quote!((#reader.take(1)[0] != 0).then_some(#take)))
        }
        _ => (cells, take),
    }
}

impl Loops<'_> {
    pub fn needs_entities(&self) -> bool {
        self.parameters.iter().any(|parameter| matches!(parameter.source, Source::Cx | Source::Id))
    }

    pub fn takes_cx(&self) -> bool {
        self.parameters.iter().any(|parameter| matches!(parameter.source, Source::Cx))
    }

    /// The parameters that the description lists, with their positions there.
    pub fn listed(&self) -> impl Iterator<Item = (u32, &Parameter)> {
        (0..).zip(self.parameters.iter().filter(|parameter| parameter.is_listed()))
    }

    pub fn begin(&self, serial: bool) -> TokenStream {
        let run = local("run");
        let table = self.table.map_or(
            quote!(0),
            |table| quote_spanned!(table.span()=> <#table as ::modstep_sdk::any::Table>::ID),
        );
        let name =
            self.table.map_or(quote!(""), |table| quote!(<#table as ::modstep_sdk::any::Table>::FULL_NAME));
        let viewer = self.has_viewer.then(|| quote!(.with_viewer(#name)));
        let begin = self
            .takes_cx()
            .then(|| quote!(let #run = ::modstep_sdk::__private::Run::begin(#table, #serial) #viewer;));
        let prepared =
            self.parameters.iter().enumerate().filter_map(|(position, parameter)| match parameter.source {
                Source::Viewer(source) => Some(panel::prepare(parameter, source, position).0),
                _ => None,
            });
        quote!(#begin #(#prepared)*)
    }

    /// The call, once `entity` and each parameter's variable are set.
    pub fn call(&self) -> TokenStream {
        let run = local("run");
        let entity = local("entity");
        let mut positions = 0..;
        let arguments = self.parameters.iter().enumerate().map(|(position, parameter)| {
            let span = parameter.value.span();
            let value = match (&parameter.source, self.table) {
                (Source::Cx, _) => quote!(#run.cx(#entity)),
                (Source::Viewer(source), _) => panel::prepare(parameter, *source, position).1,
                (Source::At, _) => {
                    let [area, x, y] = ["area", "x", "y"].map(local);
                    quote!((#area.left + #x as i64, #area.top + #y as i64))
                }
                (Source::Id, Some(table)) => {
                    let row = quote_spanned!(table.span()=> <#table as ::modstep_sdk::any::Table>::Row);
                    let value = &parameter.value;
                    quote_spanned!(span=> ::modstep_sdk::__private::own_id::<#row, #value>(#entity))
                }
                _ => {
                    let variable = positions.next().map(variable);
                    quote!(#variable)
                }
            };
            match parameter.passing {
                Passing::Value if parameter.is_borrowed_option => quote!(#value.as_deref()),
                // All rows of a parallel run share this value.
                Passing::Value if matches!(parameter.source, Source::Single { .. } | Source::Setting(_)) => {
                    quote!(::core::clone::Clone::clone(&#value))
                }
                Passing::Value => value,
                Passing::Shared => quote!(&#value),
                Passing::Mutable => quote!(&mut #value),
            }
        });
        let function = self.function;
        let call = quote!(#function(#(#arguments),*));
        quote_spanned!(self.output=> ::modstep_sdk::Outcome::report(#call);)
    }

    /// Works in place on each tile's lists. Their lengths are checked before the inner loop, and never in it.
    pub fn parallel(&self) -> TokenStream {
        let [run, entity, rows, row, entities] = ["run", "entity", "rows", "row", "entities"].map(local);
        let [mut once, mut reads, mut loads, mut stores, mut keeps, mut writes] =
            [(); 6].map(|()| TokenStream::new());
        let reader = local("reader");
        let writer = local("writer");
        let private = quote!(::modstep_sdk::__private);
        for (position, parameter) in self.listed() {
            let value = &parameter.value;
            let variable = variable(position);
            let tile_column = local(&format!("tile_column_{position}"));
            let list = local(&format!("cells_{position}"));
            let (width, mut load) = load(parameter, &reader);
            let is_heap = is_heap([value]);
            // Heap values differ in length, so they are read in turn, and written to a new list.
            let [next, new_cells] = ["next", "new_cells"].map(|name| local(&format!("{name}_{position}")));
            let (start, width) = match parameter.source {
                Source::Single { .. } | Source::Setting(_) => {
                    once.extend(quote! {
                        let #variable = {
                            let mut #tile_column = #private::TileColumn::read(#position);
                            let mut #reader = #private::Reader(
                                if const { #is_heap } { #tile_column.all() } else { #tile_column.cells(#width) }
                            );
                            #load
                        };
                    });
                    continue;
                }
                Source::Add { .. } => (quote!(zeros(#rows)), quote!(1)),
                _ => (quote!(read(#position)), width),
            };
            reads.extend(quote! {
                let mut #tile_column = #private::TileColumn::#start;
                let #list = if const { #is_heap } { #tile_column.all() } else { #tile_column.cells(#rows * #width) };
                let mut #next = 0;
            });
            // A row's `Vec` or `String` takes over the memory of the row before, unless the system kept that.
            let spare = local(&format!("spare_{position}"));
            let is_plain =
                !matches!(parameter.source, Source::Add { .. } | Source::Via { optional: true, .. });
            let reuses = is_plain && parameter.passing != Passing::Value;
            if reuses {
                let zero = zero(value);
                once.extend(quote!(let mut #spare = #zero;));
                let [refill, measure] = ["refill", "measure"].map(|name| member(value, name));
                load = quote! {
                    if const { #is_heap } {
                        #refill(::core::mem::replace(&mut #spare, #zero), #reader.take(#measure(#reader.0)))
                    } else {
                        #load
                    }
                };
                keeps.extend(quote!(if const { #is_heap } { #spare = #variable; }));
            }
            loads.extend(quote! {
                let mut #reader = #private::Reader(&#list[if const { #is_heap } { #next } else { #row * #width }..]);
                let mut #variable = #load;
                if const { #is_heap } {
                    #next = #list.len() - #reader.0.len();
                }
            });
            if parameter.is_written() {
                let put = put(&writer, value, &variable);
                let append_to = member(value, "append_to");
                reads.extend(quote!(let mut #new_cells = ::std::vec::Vec::<i64>::new();));
                stores.extend(quote! {
                    if const { #is_heap } {
                        #append_to(&#variable, &mut #new_cells);
                    } else {
                        let mut #writer = #private::Writer(&mut #list[#row * #width..]);
                        #put
                    }
                });
                writes.extend(quote! {
                    if const { #is_heap } {
                        #private::TileColumn::write_new(#position, &#new_cells);
                    } else {
                        #tile_column.write(#position);
                    }
                });
            }
        }
        if self.needs_entities() {
            let position = self.listed().count() as u32;
            reads.extend(quote! {
                let mut #entities = #private::TileColumn::read(#position);
                let #entities = #entities.cells(#rows);
            });
            loads.extend(quote!(let #entity = #entities[#row];));
        }
        let begin = self.begin(false);
        let call = self.call();
        let finish = self.takes_cx().then(|| quote!(#run.finish_tile();));
        quote! {
            let mut #rows = ::modstep_sdk::__private::tile_rows();
            if #rows == 0 {
                return;
            }
            #begin
            #once
            while #rows != 0 {
                #reads
                for #row in 0..#rows {
                    #loads
                    #call
                    #stores
                    #keeps
                }
                #writes
                #finish
                #rows = ::modstep_sdk::__private::tile_rows();
            }
        }
    }

    pub fn serial(&self) -> TokenStream {
        let [entity, row, has_row, reader, written, writer] =
            ["entity", "row", "has_row", "reader", "written", "writer"].map(local);
        let mut loads = TokenStream::new();
        let mut stores = TokenStream::new();
        let mut appends = TokenStream::new();
        let new_cells = local("new_cells");
        let mut read_cells = quote!(1);
        let mut written_cells = quote!(0);
        for (position, parameter) in self.listed() {
            let value = &parameter.value;
            let variable = variable(position);
            let cells = cells(&parameter.value);
            let (width, load) = load(parameter, &reader);
            loads.extend(quote!(let mut #variable = #load;));
            read_cells.extend(quote!(+ #width));
            if parameter.is_written() {
                stores.extend(put(&writer, value, &variable));
                let append_to = member(value, "append_to");
                appends.extend(quote!(#append_to(&#variable, &mut #new_cells);));
                written_cells.extend(quote!(+ #cells));
            }
        }
        let begin = self.begin(true);
        let call = self.call();
        let is_heap = is_heap(self.listed().map(|(_, parameter)| &parameter.value));
        quote! {
            #begin
            let mut #written = [0_i64; #written_cells];
            let mut #row = ::std::vec![0_i64; #read_cells];
            let mut #new_cells = ::std::vec::Vec::<i64>::new();
            let mut #has_row = if const { #is_heap } {
                ::modstep_sdk::__private::replace_row(&[], &mut #row)
            } else {
                ::modstep_sdk::__private::next_row_into(&[], &mut #row)
            };
            while #has_row {
                let mut #reader =
                    ::modstep_sdk::__private::Reader(if const { #is_heap } { &#row } else { &#row[..#read_cells] });
                let #entity = #reader.take(1)[0];
                #loads
                #call
                #has_row = if const { #is_heap } {
                    #new_cells.clear();
                    #appends
                    ::modstep_sdk::__private::replace_row(&#new_cells, &mut #row)
                } else {
                    let mut #writer = ::modstep_sdk::__private::Writer(&mut #written);
                    #stores
                    ::modstep_sdk::__private::next_row_into(&#written, &mut #row)
                };
            }
        }
    }
}
