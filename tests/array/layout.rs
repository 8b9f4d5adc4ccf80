//! Shapes, strides and views.

use mtcnn::array::{ArrayError, ArrayViewMut, CowArray, Layout, concatenate, stack};

use super::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn views_match((ours, theirs) in pairs()) {
        assert_same(&ours, &theirs);
        assert_same(&ours.view().transpose(), &theirs.t().to_owned());
        assert_same(&ours.view().squeeze().reshape(ours.shape()).unwrap(), &theirs);
        assert_same(&ours.view().expand(-1).unwrap(), &theirs.clone().insert_axis(Axis(theirs.ndim())));
        let larger = [&[2], ours.shape()].concat();
        assert_same(&ours.broadcast(&larger).unwrap(), &theirs.broadcast(larger).unwrap().to_owned());
        prop_assert_eq!(ours.is_contiguous(), theirs.is_standard_layout());
        prop_assert_eq!(ours.layout().is_contiguous(Order::ColumnMajor), theirs.t().is_standard_layout());
    }

    #[test]
    fn reshape_is_a_view_whenever_ndarray_manages_one((ours, theirs) in pairs(), split in 1..7_usize) {
        let shape = if ours.len() % split == 0 { vec![split, 1, ours.len() / split] } else { vec![ours.len()] };
        let expected = theirs.to_shape(shape.clone()).unwrap();
        match ours.view().reshape(&shape) {
            Ok(view) => assert_same(&view, &expected.to_owned()),
            Err(error) => assert!(matches!(error, ArrayError::NeedsCopy { .. }) && !expected.is_view()),
        }
    }

    #[test]
    fn joining_matches(((ours, theirs), axis) in pairs_with_axis()) {
        let other = &ours + 1.0;
        let their_other = &theirs + 1.0;
        let parts = [ours.view(), other.view()];
        let their_parts = [theirs.view(), their_other.view()];
        assert_same(&concatenate(axis as isize, &parts).unwrap(), &ndarray::concatenate(Axis(axis), &their_parts).unwrap());
        assert_same(&stack(axis as isize + 1, &parts).unwrap(), &ndarray::stack(Axis(axis + 1), &their_parts).unwrap());
    }

    #[test]
    fn conversions_keep_the_values_and_the_memory((mut ours, mut theirs) in pairs()) {
        let origin = vec![0; ours.ndim()];
        let address = ours.get_mut(&origin).map(|first| &raw const *first);
        prop_assert_eq!(ndarray::ArrayViewD::from(ours.view()).get(&origin[..]).map(std::ptr::from_ref), address);
        prop_assert_eq!(&ndarray::ArrayViewMutD::from(ours.view_mut()), &theirs.view_mut());
        prop_assert_eq!(&ArrayD::from(ours), &theirs);

        let expected = theirs.clone();
        let borrowed = CowArray::from(theirs.view());
        assert_same(&borrowed, &expected);
        let has_no_gaps = theirs.as_slice_memory_order().is_some();
        if has_no_gaps && !theirs.is_empty() {
            prop_assert_eq!(ndarray::ArrayViewD::from(borrowed.view()).as_ptr(), theirs.as_ptr());
        }
        prop_assert_eq!(ArrayViewMut::try_from(theirs.view_mut()).is_ok(), has_no_gaps);
        let address = theirs.first().map(std::ptr::from_ref);
        let mut moved = Array::from(theirs);
        assert_same(&moved, &expected);
        prop_assert_eq!(moved.get_mut(&origin).map(|first| &raw const *first), address);
    }
}

#[test]
fn strides_follow_the_order() {
    assert_eq!(Layout::new(&[2, 3, 4], Order::RowMajor).unwrap().strides(), [12, 4, 1]);
    assert_eq!(Layout::new(&[2, 3, 4], Order::ColumnMajor).unwrap().strides(), [1, 2, 6]);
}

#[test]
fn errors_are_typed_and_give_the_shapes() {
    let a = counting(&[2, 3]);
    let b = counting(&[4]);
    assert_eq!(a.maximum(&b), Err(ArrayError::ShapeMismatch { left: vec![2, 3], right: vec![4] }));
    assert_eq!(a.along(&[2]).err(), Some(ArrayError::BadAxis { axis: 2, shape: vec![2, 3] }));
    assert!(
        a.along(&[1, -1]).is_err()
            && a.view().permute(&[0, 0]).is_err()
            && a.view().squeeze_axis(0).is_err()
    );
    assert!(concatenate(0, &[a.view(), b.view()]).is_err() && stack::<i64>(0, &[]).is_err());
    for shape in [[usize::MAX, 2, 1], [0, usize::MAX, 2], [1 << 31, 1 << 31, 1]] {
        assert_eq!(Array::<f64>::zeros(&shape), Err(ArrayError::Overflow { shape: shape.into() }));
    }
}
