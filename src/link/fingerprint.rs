//! Tells whether two objects hold the same function, wherever in their sections each has it.

use std::ops::Range;

use indexmap::IndexSet;

use super::Object;
use super::object::{Entries, Home, Role, Symbol};
use crate::isa::Site;

/// Some bytes of the section with this index.
type Span = (usize, Range<u64>);

impl Object {
    /// A hash of a function and of all that is local to it. Global symbols count by their names.
    pub(super) fn fingerprint(&self, function: &Symbol, section: usize) -> blake3::Hash {
        // A call within one section carries no relocation, so local neighbours have to count.
        let home = &self.sections[section];
        let has_helpers = self.symbols_in(home).any(|it| it.is_landmark() && !it.is_global());
        let own = if has_helpers { 0..home.size } else { self.extent(function, home) };
        let mut hasher = blake3::Hasher::new();
        hasher.update(&function.value.wrapping_sub(own.start).to_le_bytes());
        let (mut spans, mut next) = (IndexSet::from([(section, own)]), 0);
        while let Some((section, range)) = spans.get_index(next).cloned() {
            let section = &self.sections[section];
            let mut bytes = self.contents(section).to_vec();
            for site in section.sites.iter().filter(|it| range.contains(&(it.offset as u64))) {
                let field = site.relocation.and_then(|relocation| relocation.field);
                if let Some(field) = field.filter(|it| site.offset + it.size() <= bytes.len()) {
                    // The addend may be stored here, and depends on the neighbours.
                    field.write(&mut bytes[site.offset..], self.isa.endian, 0);
                }
                let place = (site.offset as u64 - range.start, site.number);
                let target = self.describe_target(site, &mut spans);
                hasher.update(format!("{place:?} {target};").as_bytes());
            }
            hasher.update(&range.end.wrapping_sub(range.start).to_le_bytes());
            hasher.update(bytes.get(range.start as usize..range.end as usize).unwrap_or_default());
            next += 1;
        }
        hasher.finalize()
    }

    /// Says where a relocation leads, and adds what is local to `spans`.
    fn describe_target(&self, site: &Site, spans: &mut IndexSet<Span>) -> String {
        let symbol = &self.symbols[site.symbol];
        let (Home::Section(index), false) = (symbol.home, symbol.is_global()) else {
            return format!("{} {}", symbol.name, site.addend);
        };
        let sum = symbol.value.wrapping_add_signed(site.addend);
        let offset = if symbol.role == Role::Section { sum } else { symbol.value };
        let section = &self.sections[index];
        let range = match section.entries {
            _ if spans[0].0 == index && spans[0].1.contains(&offset) => spans[0].1.clone(),
            Entries::Sized(size) if offset < section.size => {
                offset / size * size..(offset / size + 1).saturating_mul(size)
            }
            Entries::Strings if offset < section.size => {
                let text = self.contents(section).iter().skip(offset as usize);
                offset..offset + text.take_while(|&&byte| byte != 0).count() as u64
            }
            _ => 0..section.size,
        };
        let within = sum.wrapping_sub(range.start);
        format!("#{} {within}", spans.insert_full((index, range)).0)
    }
}
