//! The loop of a system that takes the neighbours or the coordinates of a grid's squares.
//!
//! A tile is a rectangle. Each list is cut into lines before the inner loop, which then has no bounds check.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use crate::describe::{cells, is_heap, local, put};
use crate::parameter::{Parameter, Source};
use crate::run::{Loops, load, variable};

/// The code of the loop, by where it stands.
#[derive(Default)]
struct Parts {
    once: TokenStream,
    reads: TokenStream,
    lines: TokenStream,
    loads: TokenStream,
    stores: TokenStream,
    writes: TokenStream,
}

fn lines_of(position: u32) -> Ident {
    local(&format!("lines_{position}"))
}

impl Loops<'_> {
    pub fn is_over_blocks(&self) -> bool {
        self.parameters.iter().any(|parameter| matches!(parameter.source, Source::Neighbours(_) | Source::At))
    }

    pub fn over_blocks(&self) -> TokenStream {
        let [run, entity, entities, rows, area, x, y] =
            ["run", "entity", "entities", "rows", "area", "x", "y"].map(local);
        let private = quote!(::modstep_sdk::__private);
        let mut parts = Parts::default();
        // The others may take their values from the neighbours' lists, so those come first.
        for (position, parameter) in self.listed() {
            if let Source::Neighbours(_) = parameter.source {
                parts.add_neighbours(position, parameter);
            }
        }
        for (position, parameter) in self.listed() {
            match &parameter.source {
                Source::Neighbours(_) => {}
                Source::Single { .. } | Source::Setting(_) => parts.add_shared(position, parameter),
                Source::Column(column) => parts.add_column(position, parameter, self.neighbours_of(column)),
                _ => parts.add_column(position, parameter, None),
            }
        }
        let mut position = self.listed().count() as u32;
        if self.needs_entities() {
            parts.reads.extend(quote!(let mut #entities = #private::TileColumn::read(#position);));
            parts.lines.extend(quote!(let #entities = #area.line(#entities.all(), #y, 1);));
            parts.loads.extend(quote!(let #entity = #entities[#x];));
            position += 1;
        }
        let Parts { once, reads, lines, loads, stores, writes } = parts;
        let is_grid =
            self.table.map(|table| quote_spanned!(table.span()=> <#table as ::modstep_sdk::Grid>::SCALE));
        let begin = self.begin(false);
        let call = self.call();
        let finish = self.takes_cx().then(|| quote!(#run.finish_tile();));
        quote! {
            let _ = #is_grid;
            let mut #rows = #private::tile_rows();
            if #rows == 0 {
                return;
            }
            #begin
            #once
            while #rows != 0 {
                let #area = #private::TileArea::read(#position);
                #reads
                for #y in 0..#area.height {
                    #lines
                    for #x in 0..#area.width {
                        #loads
                        #call
                        #stores
                    }
                }
                #writes
                #finish
                #rows = #private::tile_rows();
            }
        }
    }

    /// The position of the parameter that has this column's neighbours, and so its own values too.
    fn neighbours_of(&self, column: &Ident) -> Option<u32> {
        let has_it =
            |parameter: &Parameter| matches!(&parameter.source, Source::Neighbours(other) if other == column);
        self.listed().find(|(_, parameter)| has_it(parameter)).map(|(position, _)| position)
    }
}

impl Parts {
    fn add_neighbours(&mut self, position: u32, parameter: &Parameter) {
        let [area, x, y] = ["area", "x", "y"].map(local);
        let list = local(&format!("list_{position}"));
        let lines = lines_of(position);
        let variable = variable(position);
        let value = &parameter.value;
        let cells = cells(value);
        self.reads.extend(quote!(let mut #list = ::modstep_sdk::__private::TileColumn::read(#position);));
        self.lines.extend(quote!(let #lines = #area.lines_around(#list.all(), #y, #cells);));
        self.loads.extend(quote!(let #variable = #lines.neighbours::<#value>(#x);));
    }

    fn add_shared(&mut self, position: u32, parameter: &Parameter) {
        let [list, reader] = ["list", "reader"].map(local);
        let variable = variable(position);
        let (_, load) = load(parameter, &reader);
        self.once.extend(quote! {
            let #variable = {
                let mut #list = ::modstep_sdk::__private::TileColumn::read(#position);
                let mut #reader = ::modstep_sdk::__private::Reader(#list.all());
                #load
            };
        });
    }

    /// With `neighbours`, the column is not read a second time, and one list takes the results of every tile.
    fn add_column(&mut self, position: u32, parameter: &Parameter, neighbours: Option<u32>) {
        let [area, rows, x, y, reader, writer] = ["area", "rows", "x", "y", "reader", "writer"].map(local);
        let [list, line] = ["list", "line"].map(|name| local(&format!("{name}_{position}")));
        let private = quote!(::modstep_sdk::__private);
        let variable = variable(position);
        let value = &parameter.value;
        let (mut width, load) = load(parameter, &reader);
        let is_heap = is_heap([value]);
        self.once.extend(quote_spanned! {value.span()=>
            const { ::core::assert!(!#is_heap, "beside `#[neighbours]` or `#[at]`, read a `Vec` or a `String` with `cx.get`") };
        });
        if let Some(lines) = neighbours.map(lines_of) {
            self.loads.extend(quote!(let mut #variable = #lines.own::<#value>(#x);));
            if !parameter.is_written() {
                return;
            }
            self.once.extend(quote!(let mut #list = #private::TileColumn::zeros(#private::TileArea::SQUARES_MAX * #width);));
        } else {
            let start = match parameter.source {
                Source::Add { .. } => {
                    width = quote!(1);
                    quote!(zeros(#rows))
                }
                _ => quote!(read(#position)),
            };
            self.reads.extend(quote!(let mut #list = #private::TileColumn::#start;));
            self.loads.extend(quote! {
                let mut #reader = #private::Reader(&#line[#x * #width..]);
                let mut #variable = #load;
            });
        }
        self.lines.extend(quote!(let #line = #area.line(#list.all(), #y, #width);));
        if parameter.is_written() {
            self.stores.extend(quote!(let mut #writer = #private::Writer(&mut #line[#x * #width..]);));
            self.stores.extend(put(&writer, value, &variable));
            self.writes
                .extend(quote!(#private::TileColumn::write_new(#position, #list.cells(#rows * #width));));
        }
    }
}
