// Misuse of tensor trains, which must be refused at compile time.

#include <weft/out_of_core.hpp>

#ifdef FAULT_integer_train  // error: a TensorTrain holds float, double
int sites_of(const weft::TensorTrain<int>& train) { return train.sites(); }
#endif
