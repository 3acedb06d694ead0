//! Finds the dimensions that describe a sliding window. Names say nothing, so each dimension is
//! known by what it does to the extents of the operands.

use itertools::Itertools;

use crate::case::{Case, DimKind};

/// Stands for any long axis, beside which a window is small.
const LONG: usize = 4096;
/// A dimension with no larger value sets something up, and is no length.
const SMALL: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// An axis along which a window slides.
    Plane,
    Window,
    Stride,
    Padding,
    Dilation,
}

/// The role of each dimension that has one.
pub fn roles(case: &Case) -> Vec<Option<Role>> {
    let ends = |dim: usize| case.dims[dim].range().map_or((0, 0), |it| (*it.start(), *it.end()));
    let declared =
        case.dims.iter().positions(|dim| dim.range().is_some() && !dim.counts_calls).collect_vec();
    let highs = (0..case.dims.len()).map(|dim| ends(dim).1).collect_vec();
    let highest = highs.iter().copied().max().unwrap_or(0);
    let is_setting = |&dim: &usize| {
        let is_size = matches!(case.dims[dim].kind, DimKind::Size(_));
        highs[dim] <= SMALL && (!is_size || 4 * highs[dim] <= highest)
            || changes(case, &highs, dim, ends(dim).0.max(1)).any(|(_, from, to)| to > from)
    };
    let (settings, lengths): (Vec<_>, Vec<_>) = declared.into_iter().partition(is_setting);
    let with_settings = |value| {
        (0..highs.len()).map(|dim| if settings.contains(&dim) { value } else { LONG }).collect_vec()
    };
    let (ones, twos) = (with_settings(1), with_settings(2));
    let response = |base, dim| changes(case, base, dim, 3).find(|&(_, from, _)| from >= LONG / 4);

    let (mut roles, mut sliding) = (vec![None; highs.len()], Vec::new());
    for &dim in &settings {
        let at_one = response(&ones, dim);
        let Some((extent, from, to)) = at_one.or_else(|| response(&twos, dim)) else { continue };
        let is_slight = from.abs_diff(to) < from / 8;
        roles[dim] = Some(match at_one {
            // A dilation does nothing to a window of one element.
            None => Role::Dilation,
            _ if is_slight && ends(dim).0 == 0 => Role::Padding,
            _ if is_slight => Role::Window,
            _ if to < from => Role::Stride,
            // It multiplies, which only a stride from outputs back to inputs does beside a window.
            _ => continue,
        });
        sliding.push(extent);
    }
    let slides = |dim| changes(case, &ones, dim, 3).any(|(extent, ..)| sliding.contains(&extent));
    let is_axis = |dim| changes(case, &ones, dim, 3).next().is_some();
    let has_window = roles.contains(&Some(Role::Window));
    for dim in lengths.into_iter().filter(|&dim| slides(dim)) {
        roles[dim] = Some(Role::Plane);
    }
    // Where outputs are as large as inputs, the extents do not tell: the ranges must.
    for &dim in &settings {
        roles[dim] = roles[dim].or(match (is_axis(dim), ends(dim).0) {
            _ if slides(dim) => Some(Role::Stride),
            (true, _) => (!has_window).then_some(Role::Window),
            (false, 0) => Some(Role::Padding),
            (false, _) => Some(Role::Dilation),
        });
    }
    roles
}

/// The extents that change when one dimension gets another value: which, from what, and to what.
fn changes(
    case: &Case,
    base: &[usize],
    dim: usize,
    value: usize,
) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
    let extents = |value| {
        let mut dims = base.to_vec();
        dims[dim] = value;
        let _ = case.derive(&mut dims);
        let derived = case.dims.iter().zip(&dims).filter(|(dim, _)| dim.range().is_none());
        let axes = case.operands.iter().flat_map(|operand| operand.extents(&dims));
        derived.map(|(_, &value)| value).chain(axes).collect_vec()
    };
    itertools::izip!(0.., extents(base[dim]), extents(value)).filter(|(_, from, to)| from != to)
}
