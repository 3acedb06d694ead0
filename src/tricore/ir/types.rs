//! Types, laid out as clang's riscv32 target lays them out.

use std::rc::Rc;

use crate::tricore::{Error, Result};

const MAX_SIZE: u64 = 1 << 30;
/// The most members of a struct or array that is handled as one value, rather than in memory.
const MAX_SCALARS: usize = 256;

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    Int(u32),
    Float,
    Pointer,
    Array { length: u32, element: Rc<Type> },
    Struct { members: Rc<[Member]>, size: u32, alignment: u32 },
}

#[derive(Clone, PartialEq)]
pub struct Member {
    pub ty: Type,
    pub offset: u32,
}

pub fn checked_size(size: u64) -> Result<u32> {
    if size > MAX_SIZE {
        Err(Error::unsupported("a type of more than 1 GiB"))
    } else {
        Ok(size as u32)
    }
}

impl Type {
    pub fn array(length: u32, element: Type) -> Result<Type> {
        checked_size(u64::from(length) * u64::from(element.size()))?;
        Ok(Type::Array { length, element: element.into() })
    }

    pub fn structure(types: Vec<Type>, packed: bool) -> Result<Type> {
        let (mut members, mut size, mut alignment) = (Vec::new(), 0u32, 1);
        for ty in types {
            let needed = if packed { 1 } else { ty.alignment() };
            let offset = size.next_multiple_of(needed);
            size = checked_size(u64::from(offset) + u64::from(ty.size()))?;
            alignment = alignment.max(needed);
            members.push(Member { ty, offset });
        }
        Ok(Type::Struct {
            members: members.into(),
            size: size.next_multiple_of(alignment),
            alignment,
        })
    }

    /// The distance between two elements of an array.
    pub fn size(&self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Int(bits) => bits.div_ceil(8).next_multiple_of(self.alignment()),
            Type::Float | Type::Pointer => 4,
            Type::Array { length, element } => length * element.size(),
            Type::Struct { size, .. } => *size,
        }
    }

    pub fn alignment(&self) -> u32 {
        match self {
            Type::Void => 1,
            Type::Int(bits) => bits.div_ceil(8).next_power_of_two().min(8),
            Type::Float | Type::Pointer => 4,
            Type::Array { element, .. } => element.alignment(),
            Type::Struct { alignment, .. } => *alignment,
        }
    }

    pub fn bits(&self) -> Result<u32> {
        match self {
            Type::Int(bits) => Ok(*bits),
            Type::Float | Type::Pointer => Ok(32),
            _ => Err(Error("expected an integer, a float or a pointer".into())),
        }
    }

    pub fn member(&self, index: u32) -> Result<Member> {
        match self {
            Type::Array { length, element } if index < *length => {
                Some(Member { ty: Type::clone(element), offset: index * element.size() })
            }
            Type::Struct { members, .. } => members.get(index as usize).cloned(),
            _ => None,
        }
        .ok_or_else(|| Error::expected("the index of a member", index))
    }

    /// The integers, floats and pointers that make up a value, in order.
    pub fn scalars(&self) -> Result<Vec<Member>> {
        if self.bits().is_ok() {
            return Ok(vec![Member { ty: self.clone(), offset: 0 }]);
        }
        let mut all = Vec::new();
        for (index, member) in (0..).map_while(|index| self.member(index).ok()).enumerate() {
            let inner = member.ty.scalars()?.into_iter();
            all.extend(
                inner.map(|scalar| Member { offset: member.offset + scalar.offset, ..scalar }),
            );
            if index.max(all.len()) > MAX_SCALARS {
                return Err(Error::unsupported("a struct or array value of more than 256 members"));
            }
        }
        Ok(all)
    }
}
