//! The table of built-in references and generators.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::elementwise;
use super::signature::{Signature, Types};
use super::{
    Entry, convert, determinant, generators, interpolate, order, output, products, solve, window,
};
use crate::generate::Generator;
use crate::input::Input;
use crate::judge::{Expect, Reference};

const SOLVE: Signature = Signature::new("a[n,n] b[n,r] -> [n,r]", Types::F32);
const DET: Signature = Signature::new("a[n,n] -> []", Types::F32);
const LERP: Signature = Signature::new("table[n] t[..] -> [..]", Types::F32);
const BSEARCH: Signature = Signature::new("grid[n] x[..] -> [..]", Types::F32);

/// The reference of a function that takes any [`AllowedSink`](crate::judge::AllowedSink).
macro_rules! exact_on_integers {
    ($function:path) => {
        Reference::Exact {
            state: Arc::new(|input, expect| $function(input, expect)),
            compute: Arc::new(|input, to| {
                let is_integer = !input.element(output(input)).is_float();
                is_integer.then(|| $function(input, to)).is_some()
            }),
        }
    };
}

pub fn references() -> BTreeMap<String, Entry<Reference>> {
    use Types::*;
    let mut table = BTreeMap::new();
    let mut insert = |name: &str, signature, function| {
        table.insert(name.to_owned(), Entry { function, signature: Some(signature) });
    };
    for operation in elementwise::operations() {
        insert(operation.name, operation.signature, operation.into_reference());
    }

    let takes = Signature::new;
    insert("dot", takes("a[..] b[..] -> []", Widening), exact_on_integers!(products::dot));
    insert("matvec", takes("a[m,n] b[n] -> [m]", Widening), exact_on_integers!(products::matvec));
    insert(
        "matmul",
        takes("a[m,k] b[k,n] -> [m,n]", Widening),
        exact_on_integers!(products::matmul),
    );
    insert("sum", takes("a[..] -> []", Widening), exact_on_integers!(products::sum));
    insert("sumaxis", takes("a[m,k,n] -> [m,n]", Widening), exact_on_integers!(products::sumaxis));
    insert("scale", takes("alpha[] x[..] -> [..]", Widening), exact_on_integers!(products::scale));
    insert(
        "axpy",
        takes("alpha[] x[..] y[..] -> [..]", Widening),
        exact_on_integers!(products::axpy),
    );

    let mut add = |name, signature, function: fn(&Input, &mut Expect)| {
        insert(name, signature, Reference::Run(Arc::new(function)));
    };
    add("min", takes("a[..] -> []", Same), order::min);
    add("max", takes("a[..] -> []", Same), order::max);
    add("sort", takes("a[n] -> [n]", Same), order::sort);
    add("argsort", takes("a[n] -> [n]", ToInteger), order::argsort);
    add("truncate", takes("a[..] -> [..]", FloatToInteger), convert::truncate);
    add("saturate", takes("a[..] -> [..]", FloatToInteger), convert::saturate);
    add("solve", SOLVE, solve::solve);
    add("det", DET, determinant::det);
    add("lerp", LERP, interpolate::lerp);
    add("bsearch", BSEARCH, interpolate::bsearch);

    let images = "x[batch,ci,h,w] weights[co,ci,kh,kw] bias[co] -> [batch,co,oh,ow]";
    let steps = &["sh", "sw", "ph", "pw", "dh", "dw"];
    add("conv2d", takes(images, Widening).with_dims(steps), window::conv2d);
    let (planes, steps) =
        ("x[planes,h,w] -> [planes,oh,ow]", &["kh", "kw", "sh", "sw", "ph", "pw"]);
    add("maxpool2d", takes(planes, Same).with_dims(steps), window::maxpool2d);
    add("avgpool2d", takes(planes, ToFloat).with_dims(steps), window::avgpool2d);
    table
}

pub fn generators() -> BTreeMap<String, Entry<Generator>> {
    let entry = |name: &str, signature, function| {
        let function = Generator::Part(function);
        (name.to_owned(), Entry { function, signature: Some(signature) })
    };
    let any = |shapes| Signature::new(shapes, Types::Any).with_ulps();
    BTreeMap::from([
        entry("solve", SOLVE, generators::solve),
        entry("det", DET, generators::det),
        entry("lerp", LERP, generators::lerp),
        entry("bsearch", BSEARCH, generators::bsearch),
        entry("ends", any(""), generators::ends),
        entry("quotients", any("a[..?] b[..?]"), generators::quotients),
        entry("arguments", any("a[..]"), generators::arguments),
        entry("powers", any("a[..] b[..]"), generators::powers),
    ])
}
